"""What a checkpoint's `config.json` says, if it is a DeBERTa-v3's. No TensorFlow here."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kerasnli.config import LabelSet
from kerasnli.errors import InputError

# What sets v3 apart from the other models of the type "deberta-v2": the value that it needs, and
# the value that a file means by leaving the key out.
_V3 = {
    "relative_attention": (True, False),
    "position_biased_input": (False, True),
    "share_att_key": (True, False),
    "norm_rel_ebd": ("layer_norm", "none"),
    "pos_att_type": (["c2p", "p2c"], []),
    "type_vocab_size": (0, 0),
    "conv_kernel_size": (0, 0),
    "hidden_act": ("gelu", "gelu"),
    "pooler_hidden_act": ("gelu", "gelu"),
}


@dataclass(frozen=True)
class Architecture:
    """A DeBERTa-v3's sizes.

    Attributes:
        pieces: The rows of its embedding.
        inner_width: Of the feed-forward layers.
        buckets: How many relative positions it tells apart, on each side.
        max_distance: The distance from which on all count as the same.
        max_pieces: The longest input that it was trained on.
        labels: Those of its classifier, in their order.
    """

    pieces: int
    width: int
    layers: int
    heads: int
    inner_width: int
    buckets: int
    max_distance: int
    max_pieces: int
    epsilon: float
    labels: LabelSet

    def inference_labels(self, name: str) -> tuple[str, ...]:
        """`LABELS` or `TWO_WAY`, whichever its classifier gives in some order and spelling."""
        if usual := self.labels.respelled.of_inference:
            return usual
        raise InputError(
            f"cannot tell what the classifier of {name} says: its labels are "
            f"{self.labels or 'unnamed'}. If they are those of inference, name them under id2label "
            "in a copy of its config.json: entailment, neutral and contradiction, or entailment "
            "and not_entailment. If not, train on it with --leaves and --no-strict-checkpoint."
        )

    @classmethod
    def read(cls, path: Path, name: str) -> "Architecture":
        """Reads the `config.json` of the checkpoint `name`, and refuses any other architecture."""
        try:
            return cls._of(json.loads(path.read_bytes()), name)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            detail = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(f"cannot use the config.json of {name} ({detail}).") from None

    @classmethod
    def _of(cls, config: dict[str, Any], name: str) -> "Architecture":
        def require(key: str, value: Any, wanted: Any) -> None:
            if value != wanted:
                raise InputError(
                    f"{name} is not a DeBERTa-v3 checkpoint, the one kind that kerasnli reads: "
                    f"its {key} is {json.dumps(value)}, not {json.dumps(wanted)}."
                )

        def size(key: str) -> int:
            if type(config[key]) is not int or config[key] < 1:
                raise ValueError(f"its {key} is {config[key]!r}")
            return config[key]

        require("model_type", config.get("model_type"), "deberta-v2")
        terms = config.get("pos_att_type") or []
        config["pos_att_type"] = sorted(terms.split("|") if isinstance(terms, str) else terms)
        for key, (wanted, unsaid) in _V3.items():
            require(key, config.get(key, unsaid), wanted)
        width, heads = size("hidden_size"), size("num_attention_heads")
        for key, usual in (("embedding_size", width), ("attention_head_size", width // heads)):
            require(key, config.get(key, usual), usual)
        if width % heads:
            raise ValueError(f"{heads} heads cannot share a width of {width}")
        max_pieces, labels = size("max_position_embeddings"), config.get("id2label") or {}
        max_distance = config.get("max_relative_positions", -1)
        return cls(
            pieces=size("vocab_size"),
            width=width,
            layers=size("num_hidden_layers"),
            heads=heads,
            inner_width=size("intermediate_size"),
            buckets=size("position_buckets"),
            max_distance=max_distance if max_distance > 0 else max_pieces,
            max_pieces=max_pieces,
            epsilon=float(config.get("layer_norm_eps", 1e-7)),
            labels=LabelSet(str(labels[key]) for key in sorted(labels, key=int)),
        )
