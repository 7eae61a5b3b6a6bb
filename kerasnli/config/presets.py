"""The named models: their sizes and their recipes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kerasnli.constants import DEFAULT_LEAVES
from kerasnli.errors import InputError

Settings = dict[str, Any]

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
# With `init_from`: what any recipe changes, and what the `fast` one does besides, for small data.
_FINE_TUNING: Settings = {"vectors": "none", "new_words": True}
_FINE_TUNING_FAST: Settings = {
    "batch_size": 32,
    "learning_rate": 1e-3,
    "epochs": 4,
    "patience": 0,
    "balance_classes": False,
}
_FINE_TUNING_RANK = 16

# The owners of settings that each kind of encoder brings. `models/architectures.py` has the parts.
_LSTM = ("states", "layers")
_STACK = (*_LSTM, "stack", "trees")

PRETRAINED_MODEL, CHECKPOINT_MODEL, CHECKER_MODEL = "tree-deberta", "deberta", "checker"
LATENT_MODEL = "latent-tree"
HASHED_WORDS = 1024  # In the `fast` recipe. The papers give all unknown words one vector.
_OVER_BACKBONE: Settings = {
    "leaves": DEFAULT_LEAVES,
    "strict_checkpoint": True,
    "mlp_units": 256,
    "mlp_layers": 1,
    "embedding_dropout": 0.1,
    "mlp_dropout": 0.1,
    "learning_rate": 1e-3,
    "batch_size": 64,
    "epochs": 3,
}


@dataclass(frozen=True)
class Preset:
    """A model's settings.

    Attributes:
        has: The owners of settings that it has, beside those of every model.
        settings: What both recipes change in `RunConfig`'s defaults.
        paper: What the `paper` recipe changes besides. None where there is no paper.
        fast: What the `fast` recipe changes besides.
        stored_as: The class name in its Keras files, where it also names an ensemble's members.
    """

    has: tuple[str, ...]
    summary: str
    source: str
    settings: Settings = field(default_factory=dict)
    paper: Settings | None = None
    fast: Settings = field(default_factory=dict)
    stored_as: str = "PairModel"

    @property
    def owners(self) -> set[str]:
        """All owners of settings that it has."""
        return {"run", "reader", "head", "optimizer", *self.has}

    @property
    def uses_trees(self) -> bool:
        """Whether it reads transitions."""
        return "trees" in self.has

    @property
    def has_backbone(self) -> bool:
        """Whether it stands on a transformer, and not on a table of word vectors."""
        return "backbone" in self.has

    @property
    def reads_documents(self) -> bool:
        """Whether it is meant for long premises, and tags the wrong words of a hypothesis."""
        return "tagger" in self.has

    @property
    def decides_by_trees(self) -> bool:
        """Whether its answer depends on the trees. If not, only `explain` and `check` parse."""
        return self.uses_trees and not self.reads_documents

    @property
    def explains(self) -> bool:
        """Whether the parts of a hypothesis attend over the premise."""
        return not {"attention", "alignment", "phrases", "tagger"}.isdisjoint(self.has)


def _spinn(summary: str, source: str, **settings: Any) -> Preset:
    return Preset(_STACK, summary, source, settings, _GUPTA, stored_as="SPINN")


PRESETS = {
    "bow": Preset(
        ("tanh head",),
        "mean of word vectors",
        "de Lichy 3.2",
        {"vectors": "glove.6B.100d", "mlp_units": 60, "embedding_dropout": 0},
        _LICHY_BOW,
        fast={**_LICHY_FAST, "learning_rate": 8e-3},
        stored_as="BagOfWords",
    ),
    "lstm-100": Preset(
        (*_LSTM, "tanh head"),
        "shared 100D LSTM",
        "de Lichy 3.3",
        _LICHY_SIZES,
        _LICHY_LSTM,
        fast={**_LICHY_FAST, "embedding_dropout": 0.2},
        stored_as="SmallLSTM",
    ),
    "lstm-att": Preset(
        (*_LSTM, "attention", "tanh head"),
        "two LSTMs, one attention",
        "de Lichy 2.2, 3.4",
        _LICHY_SIZES,
        _LICHY_ATTENTION,
        fast={**_LICHY_FAST, **_ATTENTION_FAST, "embedding_dropout": 0.2, "mlp_dropout": 0},
        stored_as="AttentiveLSTM",
    ),
    "lstm": Preset(
        _LSTM,
        "300D LSTM encoder",
        "Gupta and Desai, table 2",
        paper=_GUPTA,
        stored_as="LSTM",
    ),
    "match-lstm": Preset(
        (*_LSTM, "attention"),
        "LSTM, word-by-word attention",
        "Gupta and Desai, table 2",
        {"mlp_layers": 0},
        _GUPTA,
        fast=_ATTENTION_FAST,
        stored_as="MatchLSTM",
    ),
    "tree": _spinn("TreeLSTM", "Bowman et al. 2016", tracker_units=0),
    "spinn": _spinn("TreeLSTM with tracker", "Gupta and Desai 4.1"),
    "deep-tree": _spinn("stacked TreeLSTMs", "Gupta and Desai 4.2", num_layers=2),
    "linear-att": Preset(
        (*_STACK, "attention"),
        "constituent attention, LSTM",
        "Gupta and Desai 4.3.1",
        paper=_GUPTA,
        fast=_ATTENTION_FAST,
        stored_as="LinearAtt",
    ),
    "tree-att": Preset(
        (*_STACK, "attention"),
        "constituent attention, TreeLSTM",
        "Gupta and Desai 4.3.2",
        paper=_GUPTA,
        fast=_ATTENTION_FAST,
        stored_as="TreeAtt",
    ),
    LATENT_MODEL: Preset(
        ("states",), "TreeLSTM that learns its trees", "Choi et al. 2018", stored_as="LatentTree"
    ),
    "tree-align": Preset(
        ("states", "trees", "alignment"),
        "BiLSTM, TreeLSTM, alignment",
        "ours, after Chen et al. 2017",
        {
            "units": 128,
            "mlp_units": 256,
            "mlp_layers": 1,
            "members": 2,
            "equal_words": True,
            "layer_norm": True,
            "embedding_dropout": 0.2,
            "mlp_dropout": 0.3,
            "learning_rate": 2e-3,
            "balance_classes": True,
        },
        stored_as="TreeAlign",
    ),
    PRETRAINED_MODEL: Preset(
        ("backbone", "states", "trees", "phrases"),
        "DeBERTa-v3, TreeLSTM, alignment",
        "ours, over He et al. 2021",
        {**_OVER_BACKBONE, "units": 128},
        stored_as="TreeDeberta",
    ),
    CHECKPOINT_MODEL: Preset(
        ("backbone",), "DeBERTa-v3 alone", "He et al. 2021", _OVER_BACKBONE, stored_as="Deberta"
    ),
    CHECKER_MODEL: Preset(
        ("backbone", "trees", "tagger"),
        "DeBERTa-v3, a tagger of wrong words",
        "ours, over He et al. 2021",
        {**_OVER_BACKBONE, "lora_rank": _FINE_TUNING_RANK, "learning_rate": 5e-4, "batch_size": 32},
        stored_as="Checker",
    ),
}


def get_preset(name: str) -> Preset:
    """Looks a preset up by its name."""
    if not isinstance(name, str) or name not in PRESETS:
        raise InputError(f'unknown model "{name}". Expected one of {", ".join(PRESETS)}.')
    return PRESETS[name]


def preset_values(said: Mapping[str, Any]) -> Settings:
    """What the model and the recipe that a user's settings name fill in beneath them."""
    model = said.get("model", "tree-att" if said.get("leaves") is None else PRETRAINED_MODEL)
    on_paper = said.get("recipe") == "paper"
    preset = get_preset(model)
    of_recipe = preset.paper if on_paper else preset.fast
    if of_recipe is None:
        raise InputError(f'"{model}" comes from no paper, so its only recipe is "fast".')
    values = {"model": model, **preset.settings, **of_recipe}
    if not preset.has_backbone:
        values |= {"rare_words": False, "hashed_words": 0 if on_paper else HASHED_WORDS}
    if said.get("init_from") is not None:
        values |= _FINE_TUNING if on_paper else _FINE_TUNING | _FINE_TUNING_FAST
        if preset.has_backbone:
            values["lora_rank"] = _FINE_TUNING_RANK
    elif said.get("vectors") == "none":  # Random vectors are of no use frozen.
        values["train_vectors"] = True
    return values
