"""Points to the phrases of an unsupported sentence that carry the fault."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from kerasnli.tasks.blocks import Span, Traced
from kerasnli.tasks.terms import FUNCTION_WORDS, Concordance, words_of
from kerasnli.text.places import token_places
from kerasnli.text.trees import Tree, spans

THRESHOLD, PHRASE_COST = 0.7, 0.1  # pipelines/models/tree_controls.py chose them.
_OF_THE_MOST = 0.7
_WORD = re.compile(r"[$€£]?[^\W_]+(?:(?:['’-]|(?<=\d)[.,:](?=\d))[^\W_]+)*%?")
_MOST_BETWEEN = 2  # Words that are known, within one phrase.


def tagged_phrases(stated: Traced, reading: str, tree: Tree, faults: np.ndarray) -> list[Span]:
    """The constituents whose words a model doubts most.

    Args:
        reading: What the model read. It ends in the stated text.
        tree: The reading's.
        faults: For each of its tokens, how likely that is to be wrong.
    """
    ahead = len(reading) - len(stated.text)
    places = [(start - ahead, end - ahead) for start, end in token_places(reading, tree.tokens)]
    is_word = [
        0 <= start < end and any(map(str.isalnum, stated.text[start:end])) for start, end in places
    ]
    found = []
    for first, last in best_phrases(spans(tree.transitions), faults[: len(places)], is_word):
        found.append(stated.cut(places[first][0], places[last - 1][1]).span)
    return found or [stated.span]


def best_phrases(
    allowed: Iterable[Span],
    faults: np.ndarray,
    is_word: Sequence[bool] | np.ndarray,
    threshold: float = THRESHOLD,
    cost: float = PHRASE_COST,
) -> list[Span]:
    """Picks spans of tokens that do not overlap, and at least one if there is a word.

    A word earns its span what its fault passes `threshold` by, and each span has a `cost`. Spans
    that touch come out as one, which starts and ends with a word.
    """
    words = np.flatnonzero(is_word).tolist()
    if not words:
        return []
    # Where no word stands out, the most doubted ones are still to be named.
    earned = (faults - min(threshold, _OF_THE_MOST * faults[words].max())) * is_word
    totals, starts = np.cumsum([0, *earned]), defaultdict(list)
    for start, end in allowed:
        starts[end].append(start)
    best: list[tuple[float, list[Span]]] = [(0.0, [])]  # For the tokens before each place.
    for end in range(1, len(faults) + 1):
        more = (
            (best[s][0] + totals[end] - totals[s] - cost, [*best[s][1], (s, end)])
            for s in starts[end]
        )
        best.append(max([best[-1], *more], key=lambda option: option[0]))
    most = max(words, key=faults.__getitem__)
    blamed = {n for start, end in best[-1][1] or [(most, most + 1)] for n in range(start, end)}
    runs = (list(run) for is_blamed, run in groupby(words, blamed.__contains__) if is_blamed)
    return [(run[0], run[-1] + 1) for run in runs]


def lacking_phrases(stated: Traced, *sources: Concordance) -> list[Span]:
    """For a model that tags no words: those that the first source lacks, or else the second.

    If each has every word, the fault is in how they are put together, and the whole is blamed.
    """
    words = list(_WORD.finditer(stated.text))
    parts = [(n, part) for n, word in enumerate(words) for part in words_of(word[0])]
    for source in sources:
        runs: list[list[int]] = []
        holders = source.holders([part for _, part in parts])
        for (number, part), found in zip(parts, holders, strict=True):
            if found or part in FUNCTION_WORDS:
                continue
            if not runs or number - runs[-1][-1] - 1 > _MOST_BETWEEN:
                runs.append([])
            runs[-1].append(number)
        if runs:
            return [stated.cut(words[run[0]].start(), words[run[-1]].end()).span for run in runs]
    return [stated.span]
