"""Points to the words of an unsupported sentence that its sources lack."""

import re
from collections.abc import Container

from kerasnli.tasks.blocks import Span, Traced
from kerasnli.tasks.shortlist import FUNCTION_WORDS, terms_of

_WORD = re.compile(r"[$€£]?[^\W_]+(?:(?:['’-]|(?<=\d)[.,:](?=\d))[^\W_]+)*%?")
_MOST_BETWEEN = 2  # Words that are known, within one phrase.


def unsupported_phrases(stated: Traced, *sources: Container[str]) -> list[Span]:
    """The runs of words that the first source lacks, or else the second, and so on.

    If each has every word, the fault is in how they are put together, and the whole is blamed.
    """
    words = list(_WORD.finditer(stated.text))
    content = [set(terms_of(word[0])) - FUNCTION_WORDS for word in words]
    for known in sources:
        runs: list[list[int]] = []
        for number in (n for n, terms in enumerate(content) if any(t not in known for t in terms)):
            if not runs or number - runs[-1][-1] - 1 > _MOST_BETWEEN:
                runs.append([])
            runs[-1].append(number)
        if runs:
            return [stated.cut(words[run[0]].start(), words[run[-1]].end()).span for run in runs]
    return [stated.span]
