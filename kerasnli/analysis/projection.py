"""The pair features in two dimensions, by t-SNE."""

from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from kerasnli.analysis.outcomes import Outcomes

FEWEST_POINTS = 10
_MOST_POINTS = 1500
_PCA_WIDTH = 50
_SEED = 0


def project(outcomes: Outcomes) -> dict[str, Any] | None:
    """Places a seeded sample of the pairs in a plane.

    Returns:
        The `seed` and `perplexity`, and for each sampled pair its place in `indices`, `points`,
        `labels` and `correct`. None with fewer than `FEWEST_POINTS` distinct, finite features.
    """
    finite = np.flatnonzero(np.isfinite(outcomes.features).all(axis=1))
    indices = np.sort(np.random.default_rng(_SEED).permutation(finite)[:_MOST_POINTS])
    features = outcomes.features[indices].astype(np.float64)
    if len({row.tobytes() for row in features}) < FEWEST_POINTS:
        return None
    perplexity = min(30, (len(indices) - 1) // 3)
    start = "pca" if features.shape[1] > 1 else "random"
    tsne = TSNE(perplexity=perplexity, init=start, max_iter=500, random_state=_SEED)
    with threadpool_limits(1):  # On a busy machine, threads that wait for each other take longer.
        if min(features.shape) > _PCA_WIDTH:
            features = PCA(_PCA_WIDTH, random_state=_SEED).fit_transform(features)
        points = tsne.fit_transform(features)
    return {
        "seed": _SEED,
        "perplexity": perplexity,
        "indices": indices.tolist(),
        "points": points.astype(np.float64).round(3).tolist(),
        "labels": outcomes.labels[indices].tolist(),
        "correct": outcomes.correct[indices].tolist(),
    }
