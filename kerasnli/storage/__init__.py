"""The files of a run folder, which both the model factory and `runs` read."""
