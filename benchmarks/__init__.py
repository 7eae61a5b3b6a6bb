"""Speed and memory, as ratios within one run. Start it with `python -m benchmarks`."""
