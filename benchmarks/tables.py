"""The measurements as Markdown tables."""

from typing import Any

import numpy as np


def spread(values: Any, form: str) -> str:
    """The median over the rounds, then the lowest and the highest."""
    return f"{np.median(values):{form}} ({np.min(values):{form}}-{np.max(values):{form}})"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def speed_tables(results: dict[str, Any]) -> str:
    """One table of the presets, and one of `spinn` against its yardsticks."""
    rates = {name: np.array(values) for name, values in results["rates"].items()}
    peaks = np.array(results["peaks"])

    def of_ceiling(name: str) -> str:
        flops = results["flops"].get(name)
        return spread(rates[name] * flops / peaks, ".0%") if flops else ""

    def ratio(first: str, second: str) -> str:
        return spread(rates[first] / rates[second], ".2f")

    def speed(name: str) -> str:
        return spread(rates[name], ",.0f")

    header = ["Preset", "Training pairs/s", "Of ceiling", "Inference pairs/s", "Of ceiling"]
    presets = [
        [
            f"`{name}`",
            *(show(f"{job} {name}") for job in ("train", "infer") for show in (speed, of_ceiling)),
            f"{seconds:.1f}",
            spread(1000 / rates[f"serve {name}"], ".1f"),
        ]
        for name, seconds in results["first_step"].items()
    ]
    parts = [
        f"Matrix product: {spread(peaks / 1e9, '.0f')} GFLOP/s.",
        _table([*header, "First step, s", "One served pair, ms"], presets),
    ]
    if "train paper" in rates:
        bucketed = "train padded bucketed"
        other = "`--no-xla` over `--xla`" if results["xla"] else "`--xla` over `--no-xla`"
        rows = [
            *(
                [f"{title}, {work}", ratio(f"{job} {case}", f"{job} spinn")]
                for title, case in ((other, "other path"), ("bfloat16 over float32", "bfloat16"))
                for job, work in (("train", "training"), ("infer", "scoring"))
                if f"{job} {case}" in rates
            ),
            ["Training over the padded loop, bucketed", ratio("train spinn", bucketed)],
            ["Training over the padded loop, not bucketed", ratio("train spinn", "train padded")],
            ["`paper` recipe at batch 32, of ceiling", of_ceiling("train paper")],
            ["Shared premises over unshared, training", ratio("train shared", "train unshared")],
            ["Shared premises over unshared, scoring dev", ratio("dev shared", "dev unshared")],
            ["Time for sentences 10 times as long", ratio("length x1", "length x10")],
            ["Pairs/s, training with shared premises", speed("train shared")],
            ["Pairs/s, padded loop, bucketed", speed(bucketed)],
            ["Pairs/s, padded loop, not bucketed", speed("train padded")],
        ]
        parts.append(_table(["`spinn`", "Measured"], rows))
    return "\n\n".join(parts)


def memory_table(results: dict[str, Any]) -> str:
    """One table of peaks and growth."""
    (short, long), (few, many) = results["length"], results["pairs"]
    rows = [
        ["`tree-att` at batch 512, whole process", f"{results['tree-att'] / 1e9:.2f} GB"],
        ["A `spinn` step's memory for sentences 10 times as long", f"{long / short:.1f} times"],
        *(
            [
                f"`{name}`'s peak with one pair of 500 tokens among 255 short",
                f"{long / usual:.2f} times",
            ]
            for name, (usual, long) in results["long pair"].items()
        ),
        [
            "The pipeline's time for 10 times the pairs",
            f"{many['seconds'] / few['seconds']:.1f} times",
        ],
        [
            f"The pipeline at {many['pairs']:,} pairs, whole process",
            f"{many['bytes'] / 1e9:.2f} GB",
        ],
    ]
    return _table(["Memory and growth", "Measured"], rows)
