"""Making sure that a preprocessor numbers words as a model has learnt them."""

from dataclasses import replace

from kerasnli.config.run_config import PARSED
from kerasnli.data.preprocessor import Preprocessor
from kerasnli.errors import InputError
from kerasnli.models.base import PairTask
from kerasnli.storage.hub import TOKENIZER
from kerasnli.text.vocabulary import Vocabulary


def matched(model: PairTask, given: Preprocessor) -> Preprocessor:
    """Returns the preprocessor, with the model's own numbering of the same words.

    Raises:
        InputError: It was prepared from other data, or for another kind of model.
    """
    own, preset = model.preprocessor, model.config.preset
    if preset.has_backbone != bool(given.pieces):
        raise _misfit("only one of them is for a backbone")
    if model.backbone:
        if given.tokenizer_digest != model.backbone.checkpoint.pin.digests[TOKENIZER]:
            raise _misfit("their checkpoints have other tokenizers")
        given = replace(given, pools_words=preset.uses_trees)
    else:
        given = replace(given, vocabulary=_vocabulary(model, given.vocabulary))
    learnt_parses = own and own.trees.parser and model.config.tree_mode in PARSED
    if learnt_parses and not given.trees.parser:
        raise _misfit("the model learnt from parses, and the preprocessor has no parser")
    return given


def _vocabulary(model: PairTask, given: Vocabulary) -> Vocabulary:
    if model.preprocessor:
        own = model.preprocessor.vocabulary
        if own.words not in (given.words, given.all_words[: len(own.words)]):
            raise _misfit("their vocabularies differ")
        return own
    # A `.keras` file of format 1 or 2 has no vocabulary, but its config says how one was made.
    config, words = model.config, given.all_words if model.config.rare_words else given.words
    words = words if config.new_words else words[: len(words) - given.added]
    for hashed in (config.hashed_words, given.hashed):
        if len(fitting := Vocabulary(words, hashed)) == model.vocabulary_size:
            model.config = config.with_values({"hashed_words": hashed})
            return fitting
    raise _misfit(f"it has {len(given):,} word ids, and the model {model.vocabulary_size:,}")


def _misfit(cause: str) -> InputError:
    return InputError(
        f"the preprocessor does not fit the model: {cause}. Prepare it with the config and the "
        "data that the model was trained on, or open the model's file with kerasnli.load."
    )
