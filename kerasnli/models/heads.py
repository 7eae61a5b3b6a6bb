"""The heads that presets are made of."""

from typing import Any

from kerasnli.config import RunConfig
from kerasnli.layers import Classifier
from kerasnli.models.parts import Head, Matcher


class NormalisedHead(Head):
    """ReLU layers with batch norm (Gupta and Desai, section 4.4)."""

    def __init__(self, config: RunConfig, matcher: Matcher, **options: Any) -> None:
        options.update(dropout=config.mlp_dropout, num_labels=len(config.labels))
        self.classifier = Classifier(config.mlp_units, config.mlp_layers, **options)
        self.classifier.build((None, matcher.width))


class PlainHead(NormalisedHead):
    """ReLU layers alone."""

    def __init__(self, config: RunConfig, matcher: Matcher) -> None:
        super().__init__(config, matcher, batch_norm=False)


class TanhHead(NormalisedHead):
    """De Lichy's tanh layers."""

    def __init__(self, config: RunConfig, matcher: Matcher) -> None:
        curved = "opposed" if matcher.side_by_side else "curved"
        start = curved if config.curved_start else "plain"
        super().__init__(config, matcher, activation="tanh", batch_norm=False, start=start)
