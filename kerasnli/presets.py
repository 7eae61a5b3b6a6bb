"""The named models, with their sizes and recipes. This module does not import TensorFlow."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kerasnli.config import RunConfig
from kerasnli.errors import InputError
from kerasnli.runs.manifest import Manifest

Settings = dict[str, Any]

# What a fine-tuned run must keep of its source, and what it keeps unless told otherwise.
SIZES = (
    "units",
    "tracker_units",
    "num_layers",
    "track_all_layers",
    "aligned_start",
    "mlp_units",
    "mlp_layers",
    "members",
)
_SHAPES = ("model", *SIZES)
_HABITS = ("vectors", "train_vectors", "hypothesis_only", "trees")

# Gupta and Desai, section 5, at the best setting of their base code's search for SPINN.
_GUPTA: Settings = {
    "initializer": "paper",
    "optimizer": "rmsprop",
    "learning_rate": 7e-3,
    "schedule": "exponential",
    "decay_rate": 0.75,
    "decay_steps": 10_000,
    "l2": 2e-5,
    "clip_norm": 0.0,
    "embedding_dropout": 0.082,
    "mlp_dropout": 0.065,
    "batch_size": 32,
    "epochs": 20,
    "patience": 0,
    "share_premises": False,
}
# de Lichy, sections 3.2 to 3.4.
_LICHY_LSTM: Settings = {
    "learning_rate": 1e-3,
    "schedule": "exponential",
    "embedding_dropout": 0.2,
    "mlp_dropout": 0.2,
    "batch_size": 64,
    "epochs": 16,
    "patience": 0,
    "share_premises": False,
}
_LICHY_BOW = {**_LICHY_LSTM, "embedding_dropout": 0, "mlp_dropout": 0.1, "l2": 5e-4, "clip_norm": 0}
_LICHY_ATTENTION = {**_LICHY_LSTM, "decay_rate": 0.9}
_LICHY_FAST: Settings = {"curved_start": True, "balance_classes": True}
_ATTENTION_FAST: Settings = {"aligned_start": True}
_LICHY_SIZES: Settings = {
    "vectors": "glove.6B.100d",
    "units": 100,
    "mlp_units": 200,
    "mlp_layers": 3,
    "train_vectors": True,
}


@dataclass(frozen=True)
class Preset:
    """A model class with its settings.

    Attributes:
        model_class: "module.Class" under `kerasnli.models`.
        settings: What both recipes change in `RunConfig`'s defaults.
        paper: What the `paper` recipe changes besides. None where there is no paper.
        fast: What the `fast` recipe changes besides.
    """

    model_class: str
    summary: str
    source: str
    settings: Settings = field(default_factory=dict)
    paper: Settings | None = field(default_factory=_GUPTA.copy)
    uses_trees: bool = True
    fast: Settings = field(default_factory=dict)


PRESETS = {
    "bow": Preset(
        "bag_of_words.BagOfWords",
        "mean of word vectors",
        "de Lichy 3.2",
        {"vectors": "glove.6B.100d", "mlp_units": 60, "embedding_dropout": 0},
        _LICHY_BOW,
        uses_trees=False,
        fast={**_LICHY_FAST, "learning_rate": 8e-3},
    ),
    "lstm-100": Preset(
        "small_lstm.SmallLSTM",
        "shared 100D LSTM",
        "de Lichy 3.3",
        _LICHY_SIZES,
        _LICHY_LSTM,
        uses_trees=False,
        fast={**_LICHY_FAST, "embedding_dropout": 0.2},
    ),
    "lstm-att": Preset(
        "attentive_lstm.AttentiveLSTM",
        "two LSTMs, one attention",
        "de Lichy 2.2, 3.4",
        _LICHY_SIZES,
        _LICHY_ATTENTION,
        uses_trees=False,
        fast={**_LICHY_FAST, **_ATTENTION_FAST, "embedding_dropout": 0.2, "mlp_dropout": 0},
    ),
    "lstm": Preset("lstm.LSTM", "300D LSTM encoder", "Gupta and Desai, table 2", uses_trees=False),
    "match-lstm": Preset(
        "match_lstm.MatchLSTM",
        "LSTM, word-by-word attention",
        "Gupta and Desai, table 2",
        {"mlp_layers": 0},
        uses_trees=False,
        fast=_ATTENTION_FAST,
    ),
    "tree": Preset("spinn.SPINN", "TreeLSTM", "Bowman et al. 2016", {"tracker_units": 0}),
    "spinn": Preset("spinn.SPINN", "TreeLSTM with tracker", "Gupta and Desai 4.1"),
    "deep-tree": Preset(
        "spinn.SPINN", "stacked TreeLSTMs", "Gupta and Desai 4.2", {"num_layers": 2}
    ),
    "linear-att": Preset(
        "constituent_attention.LinearAtt",
        "constituent attention, LSTM",
        "Gupta and Desai 4.3.1",
        fast=_ATTENTION_FAST,
    ),
    "tree-att": Preset(
        "constituent_attention.TreeAtt",
        "constituent attention, TreeLSTM",
        "Gupta and Desai 4.3.2",
        fast=_ATTENTION_FAST,
    ),
    "tree-align": Preset(
        "tree_align.TreeAlign",
        "BiLSTM, TreeLSTM, alignment",
        "ours, after Chen et al. 2017",
        {
            "units": 128,
            "mlp_units": 256,
            "mlp_layers": 1,
            "members": 2,
            "embedding_dropout": 0.2,
            "mlp_dropout": 0.3,
            "learning_rate": 2e-3,
            "balance_classes": True,
        },
        paper=None,
    ),
}


def get_preset(name: str) -> Preset:
    """Looks a preset up by its name."""
    if not isinstance(name, str) or name not in PRESETS:
        raise InputError(f'unknown model "{name}". Expected one of {", ".join(PRESETS)}.')
    return PRESETS[name]


def make_config(model: str | None = None, recipe: str = "fast", **settings: Any) -> RunConfig:
    """Returns a preset's config under a recipe, with `settings` laid over it.

    The model is "tree-att" unless named. With `init_from`, it and its sizes are that run's.

    Example:
        >>> make_config("spinn", "paper", units=100).batch_size
        32
    """
    if model is not None:
        settings["model"] = model
    if settings.get("init_from") is not None:
        settings = _inherit(Path(str(settings["init_from"])), settings)
    model = settings.setdefault("model", "tree-att")
    preset = get_preset(model)
    if recipe == "paper" and preset.paper is None:
        raise InputError(f'"{model}" comes from no paper, so its only recipe is "fast".')
    of_recipe = (preset.paper or {}) if recipe == "paper" else preset.fast
    values = {"recipe": recipe, **preset.settings, **of_recipe, **settings}
    if values.get("vectors") == "none":  # Random vectors are of no use frozen.
        values.setdefault("train_vectors", True)
    return RunConfig.from_dict(values)


def _inherit(folder: Path, settings: Settings) -> Settings:
    source = Manifest.read(folder).config.to_dict()
    for name in _SHAPES:
        if settings.get(name, source[name]) != source[name]:
            raise InputError(
                f"{name} is {settings[name]!r}, but the run to fine-tune has {source[name]!r}."
            )
    return {**{name: source[name] for name in (*_SHAPES, *_HABITS)}, **settings}
