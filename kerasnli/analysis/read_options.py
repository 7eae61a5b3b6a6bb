"""How to read labelled pairs that are to score runs."""

import dataclasses
from collections.abc import Mapping, Sequence

from kerasnli.config import LabelSet, ReadOptions, RunConfig
from kerasnli.config.reading import InheritedOptions
from kerasnli.errors import InputError


def reading_for(runs: Mapping[str, RunConfig], options: ReadOptions) -> ReadOptions:
    """Adds the runs' labels to the options, and their label map or order unless one is given.

    Raises:
        InputError: No file could fit all the runs, or the options name other labels.
    """
    widest = max(runs, key=lambda name: len(runs[name].labels))
    labels = runs[widest].labels
    for name, config in runs.items():
        if labels.places_in(config.labels) is None:
            raise InputError(
                f"runs with different labels cannot be compared: {widest} has {labels}, and "
                f"{name} has {config.labels}."
            )
    if options.labels is not None:
        check_flag(options.labels, runs)
    options = dataclasses.replace(options, labels=tuple(labels))
    own = {(c.reading.label_map, c.reading.label_order): name for name, c in runs.items()}
    own.pop((None, None), None)
    if options.label_map or options.label_order or not own:
        return options
    if len(own) > 1:
        raise InputError(
            f"{' and '.join(own.values())} were trained with different label maps. Say what the "
            "file's labels mean, with --label-map or --label-order."
        )
    ((label_map, order),) = own
    return InheritedOptions(**{**vars(options), "label_map": label_map, "label_order": order})


def check_flag(given: Sequence[str], runs: Mapping[str, RunConfig]) -> None:
    """Raises InputError unless `--labels` only repeats the labels of every run, in their order."""
    for name, config in runs.items():
        if LabelSet(given).keys != config.labels.keys:
            raise InputError(
                f"--labels is {LabelSet(given)}, but {name} has the labels {config.labels}. "
                "Leave the flag out. If the file calls them otherwise, use --label-map."
            )
