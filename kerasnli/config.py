"""The one description of a run. Presets, TOML files, flags and the tuner all produce it."""

import dataclasses
import difflib
import math
import tomllib
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kerasnli.data.reader import ReadOptions
from kerasnli.errors import InputError

TREE_SOURCES = ("auto", "given", "parser", "balanced", "left", "right")


def _setting(default: Any, help: str, **rules: Any) -> Any:
    """A field with its help text and its rules: `choices`, `least`, `above` or `below`."""
    return dataclasses.field(default=default, metadata={"help": help, **rules})


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """All that decides a run's result. Make one with `make_config`, which applies the presets.

    A stored run that lacks a field gets the default below, so a default must never change.
    """

    model: str = _setting("tree-att", "the preset; `kerasnli models` lists them")
    recipe: str = _setting("fast", "the training settings to start from", choices=("fast", "paper"))

    train: str | None = _setting(None, "training pairs: a file, or tfds:NAME/SPLIT; else SNLI")
    dev: str | None = _setting(None, "the pairs that choose the best weights; else SNLI's")
    snli: str | None = _setting(None, "a downloaded snli_1.0.zip, or its folder")
    vectors: str = _setting("glove.840B.300d", "word vectors: a file, a name, or none")
    vector_width: int = _setting(100, "the width of random vectors, with --vectors none", least=1)
    frequent_words: int = _setting(
        50_000, "how many of the file's first words a frozen vocabulary keeps", least=0
    )
    trees: str = _setting("auto", "where trees come from", choices=TREE_SOURCES)
    parser: str | None = _setting(None, "a parser's folder, in place of the shipped parser")
    init_from: str | None = _setting(None, "a trained run to fine-tune")
    reading: ReadOptions = ReadOptions()

    units: int = _setting(300, "the width of the hidden states", least=2)
    tracker_units: int = _setting(61, "the width of the tracker; 0 leaves it out", least=0)
    num_layers: int = _setting(1, "how many encoder layers are stacked", least=1)
    track_all_layers: bool = _setting(False, "feed the tracker to upper tree layers too")
    initializer: str = _setting("small", "how tree encoders start", choices=("small", "paper"))
    curved_start: bool = _setting(False, "start a tanh classifier ready to compare two vectors")
    aligned_start: bool = _setting(False, "give attention a bias, and start it on like states")
    mlp_units: int = _setting(1024, "the width of the classifier's layers", least=1)
    mlp_layers: int = _setting(2, "how many hidden layers the classifier has", least=0)
    members: int = _setting(1, "train this many copies, and average their answers", least=1)
    embedding_dropout: float = _setting(0.04, "the drop rate of the words", least=0, below=1)
    mlp_dropout: float = _setting(0.04, "the drop rate in the classifier", least=0, below=1)
    train_vectors: bool = _setting(False, "fine-tune the word vectors")
    hypothesis_only: bool = _setting(False, "hide the premise, as a control for artefacts")
    share_premises: bool = _setting(True, "encode a premise once for all its pairs in a batch")

    optimizer: str = _setting("adam", "the optimizer", choices=("adam", "rmsprop"))
    learning_rate: float = _setting(2.5e-3, "the highest learning rate", above=0)
    schedule: str = _setting(
        "cosine", "warm-up and cosine decay, or exponential", choices=("cosine", "exponential")
    )
    decay_rate: float = _setting(1.0, "the exponential schedule's factor", above=0)
    decay_steps: int = _setting(0, "steps for one such factor; 0 is one epoch", least=0)
    l2: float = _setting(0.0, "the factor of the sum of squared weights in the loss", least=0)
    clip_norm: float = _setting(5.0, "the largest norm of the gradient; 0 is no limit", least=0)
    balance_classes: bool = _setting(False, "weigh the loss so that all labels count alike")
    batch_size: int = _setting(128, "pairs in a step", least=2)
    epochs: int = _setting(5, "passes over the training pairs", least=1)
    max_steps: int | None = _setting(None, "run this many steps, whatever --epochs says", least=1)
    eval_every: int = _setting(0, "steps between scores on dev; 0 is one epoch", least=0)
    patience: int = _setting(3, "stop after this many scores without gain; 0 never does", least=0)
    seed: int = _setting(0, "decides weights, dropout and order", least=0, below=2**31)

    def __post_init__(self) -> None:
        for field in setting_fields():
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))
        if self.track_all_layers and not self.tracker_units:
            raise InputError("track_all_layers needs a tracker, but tracker_units is 0.")

    def to_dict(self) -> dict[str, Any]:
        """Returns the settings as one flat table of plain values."""
        values = dataclasses.asdict(self)
        values.update(values.pop("reading"))
        return {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "RunConfig":
        """The reverse of `to_dict`. Missing settings take the class's defaults."""
        known = list(cls().to_dict())
        for name in values:
            if name not in known:
                close = difflib.get_close_matches(name, known, n=1)
                hint = f' Did you mean "{close[0]}"?' if close else ""
                raise InputError(f'unknown setting "{name}".{hint}')
        own = dict(values)
        names = [field.name for field in dataclasses.fields(ReadOptions)]
        reading = {name: own.pop(name) for name in names if name in own}
        if isinstance(reading.get("label_order"), list):
            reading["label_order"] = tuple(reading["label_order"])
        return cls(**own, reading=ReadOptions(**reading))

    def replace(self, **changes: Any) -> "RunConfig":
        """Returns a copy with some settings changed."""
        return self.from_dict({**self.to_dict(), **changes})

    def to_toml(self) -> str:
        """Returns a file from which `kerasnli train` makes this config again."""
        import tomli_w

        return tomli_w.dumps({k: v for k, v in self.to_dict().items() if v is not None})


def setting_fields() -> list[dataclasses.Field]:
    """The fields of `RunConfig` that are single settings."""
    return [field for field in dataclasses.fields(RunConfig) if field.metadata]


def setting_type(field: dataclasses.Field) -> type:
    """A field's type, without its `| None`."""
    return (typing.get_args(field.type) or (field.type,))[0]  # type: ignore[return-value]


def read_toml(path: str | Path) -> dict[str, Any]:
    """Reads a TOML file that a user wrote."""
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def _checked(field: dataclasses.Field, value: Any) -> Any:
    if value is None and field.default is None:
        return None
    kind, rules = setting_type(field), field.metadata
    if kind is str and isinstance(value, Path):
        value = str(value)
    elif kind in (int, float) and hasattr(value, "item"):  # A NumPy number.
        value = value.item()
    if kind is float and type(value) is int:
        value = float(value)

    if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
        need = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}[kind]
    elif "choices" in rules and value not in rules["choices"]:
        need = "one of " + ", ".join(rules["choices"])
    elif "least" in rules and value < rules["least"]:
        need = f"at least {rules['least']}"
    elif "above" in rules and value <= rules["above"]:
        need = f"above {rules['above']}"
    elif "below" in rules and value >= rules["below"]:
        need = f"below {rules['below']}"
    else:
        return value
    raise InputError(f"{field.name} must be {need}, not {value!r}.")
