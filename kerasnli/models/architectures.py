"""The encoder, the matcher and the head of each preset. `config/presets.py` has their settings."""

from kerasnli.config.presets import CHECKER_MODEL, CHECKPOINT_MODEL, LATENT_MODEL, PRETRAINED_MODEL
from kerasnli.models import encoders, heads, matchers, pretrained
from kerasnli.models.parts import Encoder, Head, Matcher

_SPINN = (encoders.StackTreeLSTM, matchers.PairFeatures, heads.NormalisedHead)

PARTS: dict[str, tuple[type[Encoder], type[Matcher], type[Head]]] = {
    "bow": (encoders.MeanOfWords, matchers.SideBySide, heads.TanhHead),
    "lstm-100": (encoders.SharedLSTM, matchers.SideBySide, heads.TanhHead),
    "lstm-att": (encoders.ChainedLSTMs, matchers.OneLook, heads.TanhHead),
    "lstm": (encoders.SharedLSTM, matchers.PairFeatures, heads.NormalisedHead),
    "match-lstm": (encoders.SharedLSTM, matchers.LookInOrder, heads.NormalisedHead),
    "tree": _SPINN,
    "spinn": _SPINN,
    "deep-tree": _SPINN,
    "linear-att": (encoders.StackTreeLSTM, matchers.LookInOrder, heads.NormalisedHead),
    "tree-att": (encoders.StackTreeLSTM, matchers.LookUpTheTree, heads.NormalisedHead),
    LATENT_MODEL: (encoders.LatentTreeLSTM, matchers.PairFeatures, heads.NormalisedHead),
    "tree-align": (encoders.ContextTreeLSTM, matchers.AlignAndCompare, heads.PlainHead),
    PRETRAINED_MODEL: (
        pretrained.LeafTreeLSTM,
        pretrained.AlignBesideVerdict,
        pretrained.CorrectingHead,
    ),
    CHECKER_MODEL: (pretrained.WholePair, pretrained.TagsBesideVerdict, pretrained.CorrectingHead),
    CHECKPOINT_MODEL: (
        pretrained.WholePair,
        pretrained.RootBesideVerdict,
        pretrained.CorrectingHead,
    ),
}
