"""Turns passages and a claim into the pairs that a model is asked, or is to learn."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from tqdm import tqdm

from kerasnli.config import RunConfig
from kerasnli.errors import InputError
from kerasnli.readers.pairs import PairSet
from kerasnli.tasks.evidence import Candidate, Index
from kerasnli.tasks.passages import by_words
from kerasnli.tasks.predictor import entailment_index
from kerasnli.tasks.statements import Statement, statements

logger = logging.getLogger(__name__)

Passages = tuple[str, ...]
_ROWS_AT_A_TIME = 32


class Question(NamedTuple):
    """A claim, ready for the model. Each reading of each statement has its candidates."""

    passages: Passages
    sources: Index
    claim: str
    statements: list[Statement]
    candidates: dict[str, list[Candidate]]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each candidate, with the reading that it is for."""
        return [(each.text, text) for text, found in self.candidates.items() for each in found]


def questions(
    rows: Iterable[tuple[Passages, str]], preprocessor: Any, wide: bool
) -> Iterator[Question]:
    """Splits each row's claim and gathers its evidence. `wide` is that of `Index.candidates`."""
    sizes, most = by_words(preprocessor.sizes), preprocessor.room // 2
    index_of, waiting = lru_cache(maxsize=4)(Index), iter(rows)
    while chunk := list(islice(waiting, _ROWS_AT_A_TIME)):
        texts = {text for passages, claim in chunk for text in (*passages, claim)}
        sizes([" ".join(text.split()) for text in texts])  # Most words are known after this call.
        for passages, claim in chunk:
            index, stated = index_of(passages, sizes, most), statements(claim, sizes, most)
            found = {
                text: index.candidates(text, wide) for each in stated for text in each.readings
            }
            yield Question(passages, index, claim, stated, found)


def as_pairs(source: PairSet, preprocessor: Any, config: RunConfig) -> PairSet:
    """Replaces each claim by its sentences, each with the evidence that `check` would gather."""
    entailed, wide = entailment_index(config.labels), config.preset.reads_documents
    claims = [(pair.passages, pair.hypothesis) for pair in source.pairs if pair.passages]
    asked = questions(claims, preprocessor, wide)
    made = replace(source, pairs=[], bad_rows=list(source.bad_rows))
    for row in tqdm(source.pairs, desc="evidence", unit=" rows", delay=5, mininterval=2):
        if not row.passages:
            made.pairs.append(row)
            continue
        question, plain = next(asked), replace(row, passages=(), spans=())
        stated = [each for each in question.statements if each.readings]
        if stated[1:] and not row.spans and row.label not in (entailed, None):
            # Any of its sentences may be the wrong one, so they are learnt together.
            claim = " ".join(each.readings[0] for each in stated)
            if preprocessor.sizes([claim])[0] <= preprocessor.room // 2:
                evidence = question.sources.candidates(claim, wide)[0].text
                made.pairs.append(replace(plain, premise=evidence, hypothesis=claim))
                continue
            fault = (
                f"{source.where(row)}: the claim is too long to learn whole, and nothing says "
                "which of its sentences are unsupported. Give its spans, or split it."
            )
            if not config.reading.skip_bad_rows:
                raise InputError(fault)
            logger.warning("skipped %s", fault)
            made.bad_rows.append(fault)
            continue
        for each in stated:
            text, spans = each.readings[0], each.within_reading(row.spans)
            evidence = question.candidates[text][0].text
            pair = replace(plain, premise=evidence, hypothesis=text, spans=spans)
            is_right = row.spans and not spans
            made.pairs.append(replace(pair, label=entailed, is_open=False) if is_right else pair)
    if not made.pairs:
        raise InputError(f"{source.source} has no claim that states anything.")
    return made
