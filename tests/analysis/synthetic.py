"""Made-up outcomes, so that the analysis is tested without a model."""

import dataclasses
from types import SimpleNamespace

import numpy as np

from kerasnli.analysis.outcomes import Outcomes
from kerasnli.constants import LABELS, REDUCE, SHIFT
from kerasnli.text.trees import format_tree, spans

WORDS = "a the red small robot otter paints carries lantern harbour near with she not".split()  # noqa: SIM905


def outcomes_of(premises, hypotheses, labels, probabilities, **changes):
    """Outcomes for sentences whose tokens are divided by spaces."""
    probabilities = np.array(probabilities, np.float32)
    outcomes = Outcomes(
        title="model",
        source="pairs.jsonl",
        premises=list(premises),
        hypotheses=list(hypotheses),
        premise_tokens=[tuple(text.split(" ")) for text in premises],
        hypothesis_tokens=[tuple(text.split(" ")) for text in hypotheses],
        labels=np.array(labels, np.int32),
        probabilities=probabilities,
        features=probabilities,
        history=[],
        skipped=0,
        explain=None,
    )
    return dataclasses.replace(outcomes, **changes)


def random_outcomes(n, width=8, names=LABELS, **changes):
    random = np.random.default_rng(0)
    k = len(names)
    labels = random.integers(k, size=n)
    logits = 2.4 * np.eye(k)[labels] + 1.5 * random.normal(size=(n, k))
    probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    premises, hypotheses = (
        [" ".join(random.choice(WORDS, 2 + int(size))) for size in random.gamma(4, scale, n)]
        for scale in (3, 1.6)
    )
    features = logits @ random.normal(size=(k, width)) + random.normal(size=(n, width))
    changes = {"features": features.astype(np.float32), "names": names, **changes}
    return outcomes_of(premises, hypotheses, labels, probabilities, **changes)


def with_attention(outcomes, trees=True):
    """Adds attention over balanced trees, or from the whole hypothesis to the premise's words."""

    def balanced(size):
        if size == 1:
            return [SHIFT]
        return [*balanced(size // 2), *balanced(size - size // 2), REDUCE]

    def parts(tokens, whole):
        if not trees:
            return " ".join(tokens), [" ".join(tokens)] if whole else list(tokens)
        steps = balanced(len(tokens))
        return format_tree(tokens, steps), [" ".join(tokens[a:b]) for a, b in spans(steps)]

    def explain(index):
        premise_tree, seen = parts(outcomes.premise_tokens[index], False)
        hypothesis_tree, seeing = parts(outcomes.hypothesis_tokens[index], True)
        return SimpleNamespace(
            premise_tree=premise_tree,
            hypothesis_tree=hypothesis_tree,
            premise_phrases=seen,
            hypothesis_phrases=seeing,
            weights=np.random.default_rng(index).dirichlet([0.15] * len(seen), len(seeing)),
        )

    return dataclasses.replace(outcomes, explain=lambda indices: [explain(i) for i in indices])
