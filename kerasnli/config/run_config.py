"""The one description of a run. Presets, TOML files, flags and the tuner all produce it."""

import dataclasses
import difflib
import logging
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kerasnli.config.labels import LabelSet
from kerasnli.config.presets import PRETRAINED_MODEL, Preset, get_preset, preset_values
from kerasnli.config.reading import ReadOptions
from kerasnli.config.setting import Role, check_settings, setting, settings_of
from kerasnli.constants import LABELS, LARGE_TREES
from kerasnli.errors import InputError

logger = logging.getLogger(__name__)

PARSED = ("auto", "given", "parser")  # The sources of trees that come with a parser.
TREE_SOURCES = (*PARSED, "balanced", "left", "right")
MAX_WEIGHTS = 10**9  # Training that many takes 16 GB before any batch.

_NAME_A_PRESET = ("model", "recipe", "vectors", "init_from")  # What `preset_values` reads.
_DATA, _SHAPE, _HABIT = Role.DATA, Role.SHAPE, Role.HABIT


def _place(default: Any, help: str, metavar: str, owner: str = "run", **more: Any) -> Any:
    return setting(default, help, owner, role=_DATA | Role.PLACE, metavar=metavar, **more)


def _size(default: int, help: str, owner: str, least: int, most: int) -> Any:
    return setting(default, help, owner, role=_SHAPE, least=least, most=most)


def _sources(value: Any) -> str | tuple[str, ...]:
    listed = value if isinstance(value, list | tuple) else [value]
    if not listed or not all(isinstance(source, str | Path) for source in listed):
        raise InputError(f"train must be a path or a list of paths, not {value!r:.60}.")
    return str(listed[0]) if len(listed) == 1 else tuple(map(str, listed))


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """All that decides a run's result. Make one with `make_config`, which applies the presets.

    A stored run that lacks a field gets the default below, so a default must never change.
    """

    model: str = setting(
        "tree-att", "the preset; `kerasnli models` lists them", role=_DATA | _SHAPE
    )
    recipe: str = setting(
        "fast", "the training settings to start from", role=_DATA, choices=("fast", "paper")
    )

    train: str | tuple[str, ...] | None = _place(
        None,
        "training pairs: a file, or tfds:NAME/SPLIT; may be repeated (default: SNLI)",
        "FILE",
        parse=_sources,
        repeats=True,
    )
    dev: str | None = _place(
        None, "the pairs that choose the best weights (default: a tenth of --train)", "FILE"
    )
    snli: str | None = _place(None, "a downloaded snli_1.0.zip, or its folder", "PATH")
    vectors: str = _place("glove.840B.300d", "word vectors", "FILE|NAME|none", "vocabulary")
    leaves: str | None = setting(
        None,
        "the backbone: a DeBERTa-v3 checkpoint on the Hugging Face hub, or on disk",
        "checkpoint",
        role=_DATA | _HABIT | Role.PLACE,
        metavar="NAME|FOLDER",
        added=True,
    )
    strict_checkpoint: bool = setting(
        False,
        "refuse a checkpoint whose classifier or added tokens would go unread",
        "backbone",
        role=_DATA | _SHAPE,
        added=True,
    )
    vector_width: int = setting(
        100, "the width of --vectors none", "random vectors", role=_DATA, least=1, most=8192
    )
    frequent_words: int = setting(
        50_000, "how many of the file's first words are kept", "frozen vectors", role=_DATA, least=0
    )
    hashed_words: int = setting(
        0,
        "how many vectors unknown words share by their spelling; with 0 they all have one",
        "word table",
        role=_DATA | _SHAPE,
        least=0,
        most=2**20,
        added=True,
    )
    rare_words: bool = setting(
        True,
        "also store a word that has no pretrained vector and is in only one training sentence",
        "vocabulary",
        role=_DATA,
        added=True,
    )
    trees: str = setting(
        "auto", "where trees come from", "trees", role=_DATA | _HABIT, choices=TREE_SOURCES
    )
    parser: str | None = _place(None, "a parser, in place of the shipped one", "DIR", "parser")
    init_from: str | None = _place(None, "a run or a checkpoint to fine-tune", "RUN")
    new_words: bool = setting(
        False, "add the training words that it lacks", "fine-tuning", role=_DATA, added=True
    )
    teacher: str | None = _place(
        None, "a run or a checkpoint whose probabilities to learn", "RUN", added=True
    )
    teacher_share: float = setting(
        0.5,
        "the teacher's share of the target, where a pair has a label too",
        "teacher",
        role=_DATA,
        least=0,
        most=1,
        added=True,
    )
    reading: ReadOptions = ReadOptions()

    units: int = _size(300, "the width of the hidden states", "states", 2, 4096)
    tracker_units: int = _size(61, "the width of the tracker; 0 leaves it out", "stack", 0, 4096)
    num_layers: int = _size(1, "how many encoder layers are stacked", "layers", 1, 64)
    track_all_layers: bool = setting(
        False, "upper layers read the tracker", "upper trees", role=_SHAPE
    )
    initializer: str = setting("small", "how trees start", "new trees", choices=("small", "paper"))
    curved_start: bool = setting(False, "start a tanh head ready to compare", "new tanh layers")
    aligned_start: bool = setting(
        False, "give attention a bias, and start it on like states", "attention", role=_SHAPE
    )
    equal_words: bool = setting(
        False, "tell the matcher which words are equal", "alignment", role=_SHAPE, added=True
    )
    layer_norm: bool = setting(
        False, "normalise each pair's features alone", "alignment", role=_SHAPE, added=True
    )
    mlp_units: int = _size(
        1024, "the width of the head's hidden layers", "hidden layers", 1, 16_384
    )
    mlp_layers: int = _size(2, "how many hidden layers the head has", "head", 0, 64)
    members: int = _size(1, "train this many copies, and average their answers", "run", 1, 100)
    embedding_dropout: float = setting(0.04, "the words' drop rate", "words", least=0, below=1)
    mlp_dropout: float = setting(0.04, "the head's drop rate", "head", least=0, below=1)
    train_vectors: bool = setting(
        False, "train the word vectors", "word table", role=_DATA | _HABIT
    )
    lora_rank: int = setting(
        0,
        "the backbone learns through adapters of this rank; 0 freezes it",
        "backbone",
        least=0,
        most=256,
        added=True,
    )
    hypothesis_only: bool = setting(False, "hide the premise, as a control", role=_HABIT)
    drop_overlap: bool = setting(
        False, "leave out the phrases that both sides share", "word trees", role=_HABIT, added=True
    )
    share_premises: bool = setting(True, "encode a premise once for all its pairs", "repeats")

    optimizer: str = setting("adam", "the optimizer", "optimizer", choices=("adam", "rmsprop"))
    learning_rate: float = setting(2.5e-3, "the highest learning rate", "optimizer", above=0)
    schedule: str = setting(
        "cosine", "how the rate falls", "optimizer", choices=("cosine", "exponential")
    )
    decay_rate: float = setting(1.0, "the exponential schedule's factor", "decay", above=0)
    decay_steps: int = setting(0, "steps for one such factor; 0 is one epoch", "decay", least=0)
    l2: float = setting(0.0, "the factor of the squared weights in the loss", "optimizer", least=0)
    clip_norm: float = setting(5.0, "the gradient's largest norm; 0 is any", "optimizer", least=0)
    restraint: float = setting(
        0.0,
        "the factor of the correction's size in the loss",
        "backbone",
        role=_HABIT,
        least=0,
        added=True,
    )
    balance_classes: bool = setting(False, "weigh the loss so that all labels count alike")
    batch_size: int = setting(128, "pairs in a step", least=2)
    epochs: int = setting(5, "passes over the training pairs", least=1)
    max_steps: int | None = setting(None, "run this many steps, whatever --epochs says", least=1)
    eval_every: int = setting(0, "steps between scores on dev; 0 is one epoch", least=0)
    patience: int = setting(3, "stop after this many scores without gain; 0 never does", least=0)
    seed: int = setting(0, "decides weights, dropout and order", role=_DATA, least=0, below=2**31)

    xla: bool | None = setting(
        None, "compile the model with XLA (default: only with a GPU)", role=Role.MACHINE
    )
    precision: str = setting(
        "float32",
        "what the model computes in; int8 is for scoring with a backbone",
        role=Role.MACHINE,
        choices=("float32", "bfloat16", "int8"),
    )

    def __post_init__(self) -> None:
        check_settings(self)
        self._check_leaves(get_preset(self.model).has_backbone)
        if self.track_all_layers and not self.tracker_units:
            raise InputError("track_all_layers needs a tracker, but tracker_units is 0.")
        units = self.units + self.tracker_units if self.uses("units") else 0
        head = self.mlp_layers * self.mlp_units * max(self.mlp_units, 4 * units)
        if (rough := self.members * (15 * units**2 * (self.num_layers + 1) + head)) > MAX_WEIGHTS:
            raise InputError(
                f"units, num_layers, mlp_units, mlp_layers and members come to about {rough:.1e} "
                f"weights, and the limit is {MAX_WEIGHTS:.0e}."
            )

    def _check_leaves(self, has_backbone: bool) -> None:
        if self.leaves is not None and not has_backbone and not self.teacher:
            raise InputError(
                f'"{self.model}" reads word vectors, so it cannot take --leaves. '
                f'The model "{PRETRAINED_MODEL}" does, and so does the run "large".'
            )
        if has_backbone and not self.leaves:
            raise InputError(f'"{self.model}" needs --leaves: a name on the hub, or a folder.')
        if has_backbone and self.hypothesis_only:
            raise InputError("hypothesis_only cannot hide the premise from a backbone.")

    @property
    def preset(self) -> Preset:
        """The preset that `model` names."""
        return get_preset(self.model)

    @property
    def labels(self) -> LabelSet:
        """The labels, in the order of the model's outputs."""
        return LabelSet(self.reading.labels or LABELS)

    @property
    def said(self) -> dict[str, Any]:
        """The settings that the user gave, apart from those that a preset filled in."""
        names = vars(self).get("_said", SETTINGS)
        return {name: value for name, value in self.to_dict().items() if name in names}

    @property
    def tree_mode(self) -> str:
        """Where the trees of its batches come from. A model that reads none gets the cheapest."""
        return self.trees if self.preset.uses_trees else "right"

    def uses(self, name: str) -> bool:
        """Whether the run has the part that reads this setting."""
        owners, fresh = self.preset.owners, not self.init_from
        table = not self.preset.has_backbone
        conditional = {
            "word table": table,
            "words": table or "phrases" in owners,
            "checkpoint": not table or bool(self.teacher),
            "word trees": table and "trees" in owners,
            "repeats": table and "states" in owners,
            "fine-tuning": table and not fresh,
            "vocabulary": table and (fresh or self.new_words),
            "random vectors": table and fresh and self.vectors == "none",
            "frozen vectors": table and fresh and self.vectors != "none" and not self.train_vectors,
            "parser": self.tree_mode in PARSED,
            "upper trees": "stack" in owners and self.num_layers > 1,
            "new trees": "stack" in owners and fresh,
            "hidden layers": self.mlp_layers > 0,
            "new tanh layers": "tanh head" in owners and self.mlp_layers > 0 and fresh,
            "teacher": bool(self.teacher),
            "decay": self.schedule == "exponential",
        }
        return conditional.get(SETTINGS[name].owner, SETTINGS[name].owner in owners)

    def warn_of_unused(self, names: Iterable[str]) -> None:
        """Logs a warning that names those of these settings that have no effect."""
        for name in names:
            if not self.uses(name):
                logger.warning(
                    "%s (--%s) has no effect on this %s run, and is ignored.",
                    *(name, name.replace("_", "-"), self.model),
                )

    def to_dict(self) -> dict[str, Any]:
        """Returns the settings as one flat table of plain values."""
        values = dataclasses.asdict(self)
        values.update(values.pop("reading"))
        return {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], said: Iterable[str] | None = None) -> "RunConfig":
        """The reverse of `to_dict`. Missing settings take the class's defaults.

        Args:
            said: The settings that the user gave. Without it, all of `values`.
        """
        for name in values:
            if name not in SETTINGS:
                close = difflib.get_close_matches(name, list(SETTINGS), n=1)
                hint = f' Did you mean "{close[0]}"?' if close else ""
                raise InputError(f'unknown setting "{name}".{hint}')
        own = dict(values)
        reading = {name: own.pop(name) for name in settings_of(ReadOptions) if name in own}
        config = cls(**own, reading=ReadOptions(**reading))
        # No field, so that it takes no part in equality, and `dataclasses.replace` forgets it.
        object.__setattr__(config, "_said", frozenset(values if said is None else said))
        return config

    @classmethod
    def from_preset(
        cls, said: Mapping[str, Any], inherited: Mapping[str, Any] | None = None
    ) -> "RunConfig":
        """Lays settings over those `inherited` from a run to fine-tune, and both over a preset."""
        given = {**(inherited or {}), **said}
        return cls.from_dict({**preset_values(given), **given}, said)

    def to_stored(self) -> dict[str, Any]:
        """The settings that a stored file holds, as its entry "config"."""
        return {n: v for n, v in self.to_dict().items() if n not in names_with(Role.MACHINE)}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "RunConfig":
        """Reads a stored file's entries. What differs from today's preset counts as said."""
        values = {**stored["config"], **stored.get("added_settings", {})}  # Apart up to format 2.
        if values.get("teacher"):  # Up to format 2, no column was taken for unread labels.
            values.setdefault("unlabelled", True)
        if stored.get("format_version", 3) < 3 and not Path("large").is_dir():
            values |= {n: LARGE_TREES for n in ("init_from", "teacher") if values.get(n) == "large"}
        config = cls.from_dict(values)
        named = {name: getattr(config, name) for name in ("model", "recipe", "init_from")}
        if config.preset.paper is None:  # Format 1 may name a recipe that the model lacks.
            named["recipe"] = "fast"
        values, usual = config.to_dict(), cls.from_preset(named).to_dict()
        return cls.from_dict(values, [n for n in values if n in named or values[n] != usual[n]])

    def replace(self, **changes: Any) -> "RunConfig":
        """Returns a copy with some settings changed.

        Another model, recipe, kind of vectors or run to fine-tune brings its own values for all
        that the user did not say.
        """
        before = self.to_dict()
        if changes.get("init_from") in (None, self.init_from):
            changed = self.with_values(changes)
        else:
            from kerasnli.storage.configs import resolve  # It reads what that run passes on.

            changed = resolve({**self.said, **changes})[0]
        changed.warn_of_unused(n for n in changes if changed.to_dict()[n] != before[n])
        return changed

    def with_values(self, changes: Mapping[str, Any]) -> "RunConfig":
        """`replace`, with no warning of a change that has no effect."""
        values, said = self.to_dict(), {**self.said, **changes}
        named = {name: values[name] for name in _NAME_A_PRESET}
        if any(changes.get(name, value) != value for name, value in named.items()):
            kept = (n for n in names_with(_SHAPE | _HABIT) if self.init_from and self.uses(n))
            inherited = {name: values[name] for name in kept}
            base = {name: values[name] for name in ("model", "recipe")}
            if changes.keys().isdisjoint(base):  # Only what follows from the change is touched.
                old, new = preset_values(named), preset_values({**named, **changes})
                defaults = {name: SETTINGS[name].default for name in old}
                values |= {n: v for n, v in (defaults | new).items() if v != old.get(n)}
            else:
                values = self.from_preset({**base, **said}).to_dict()
            values |= inherited
        return self.from_dict({**values, **said}, said)

    def to_toml(self) -> str:
        """Returns a file from which `kerasnli train` makes this config again."""
        import tomli_w

        said = self.said
        wanted = {k: v for k, v in self.to_dict().items() if k in said or self.uses(k)}
        wanted = {k: v for k, v in wanted.items() if k not in names_with(Role.MACHINE)}
        if self.init_from:  # Left out, they would be those of the run to fine-tune.
            wanted["labels"] = list(self.labels)
        return tomli_w.dumps({k: v for k, v in wanted.items() if v is not None})


SETTINGS = {**settings_of(RunConfig), **settings_of(ReadOptions)}


def names_with(role: Role) -> list[str]:
    """The settings that have a role, or any of several joined by `|`."""
    return [name for name, declared in SETTINGS.items() if declared.role & role]


def read_toml(path: str | Path) -> dict[str, Any]:
    """Reads a TOML file that a user wrote."""
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
