import numpy as np
import pytest

from kerasnli.analysis import projection
from tests.analysis.synthetic import random_outcomes


def test_a_sample_is_repeatable_and_keeps_clusters_with_their_labels(monkeypatch):
    monkeypatch.setattr(projection, "_MOST_POINTS", 60)
    outcomes = random_outcomes(200, width=64)
    outcomes.features[:, :3] += 200 * np.eye(3)[outcomes.labels]
    outcomes.features[::2, 5] = np.nan
    tsne = projection.project(outcomes)
    assert tsne == projection.project(outcomes)
    assert len(set(tsne["indices"])) == 60 and all(index % 2 for index in tsne["indices"])
    points, labels = np.array(tsne["points"]), np.array(tsne["labels"])
    distances = np.linalg.norm(points[:, None] - points, axis=-1) + 1e9 * np.eye(60)
    assert (labels[distances.argmin(axis=1)] == labels).mean() > 0.9


@pytest.mark.parametrize("features", [np.eye(9), np.zeros((30, 4)), np.full((30, 4), np.inf)])
def test_too_few_distinct_features_give_no_projection(features):
    assert projection.project(random_outcomes(len(features), features=features)) is None
