"""A model whose answers a test can foresee."""

import re

import numpy as np

import kerasnli
from kerasnli.config import LabelSet
from kerasnli.runs.run import Run
from kerasnli.tasks.predictor import Judgement


class WordCounter:
    """Entailment if the premise has all of the hypothesis's long words, else contradiction."""

    check, classify = Run.check, Run.classify

    def __init__(self, labels=kerasnli.LABELS, model="bow"):
        self.labels, self.seen, self.preprocessor, self.room = LabelSet(labels), [], self, 509
        self.config = kerasnli.make_config(model, labels=labels)

    def sizes(self, texts):
        return np.array([len(re.findall(r"\w{1,5}|\S", text)) for text in texts])

    def judge(self, premises, hypotheses):
        self.seen += zip(premises, hypotheses, strict=True)
        return list(map(self._answer, premises, hypotheses))

    def _answer(self, premise, hypothesis):
        had, wanted = (set(re.findall(r"\w{6,}", text.lower())) for text in (premise, hypothesis))
        shares = np.full(len(self.labels), 0.05)
        shares[0 if wanted <= had else -1] += 1 - shares.sum()
        return Judgement(shares)
