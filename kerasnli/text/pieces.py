"""The tokenizer of DeBERTa-v3's checkpoints, in the graph, and how its pieces meet our words."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf

from kerasnli.errors import InputError
from kerasnli.text.accents import compose
from kerasnli.text.alignment import align
from kerasnli.text.character_map import CharacterMap
from kerasnli.text.unigram import Unigram

TOKENIZER_FILE = "tokenizer.json"
_SPECIAL = ("[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]")
_TEXTS, _WORDS = tf.TensorSpec([None], tf.string), tf.RaggedTensorSpec([None, None], tf.string)
_WORD_START = "▁"
_SPACES = rf"[\s\p{{Z}}{_WORD_START}]+"
_BYTE_PIECE = re.compile("<0x[0-9A-F]{2}>")


class Pieces(NamedTuple):
    """The pieces of a batch of texts, without [CLS] and [SEP].

    "It isn't" has the words `It is n't` and the pieces `▁It ▁isn ' t`, so its `word_pieces` are
    `[[0, 1], [1, 2], [1, 4]]`. Every word has a piece, unless its text has none.
    """

    ids: tf.RaggedTensor  # int32 [batch, (pieces)]
    word_pieces: tf.RaggedTensor  # int32 [batch, (words), 2]: a start and an end in `ids`.


class PieceTokenizer:
    """Splits text as a SentencePiece unigram model does, with stock ops and no resources.

    It differs from Hugging Face's `tokenizers` where that differs from SentencePiece itself.
    A text that spells "[SEP]" or "<0x41>" is plain text. An invisible character at either end
    makes no piece. Accents are composed however many a letter has, and none is dropped.

    Args:
        spec: The content of a `tokenizer.json`.

    Attributes:
        added_tokens: Those that were added to DeBERTa-v3's own. They too are read as plain text.
    """

    def __init__(self, spec: dict[str, Any]) -> None:
        model = spec["model"]
        if model.get("type") != "Unigram" or model.get("byte_fallback"):
            kind = f"{model.get('type')}{' with byte fallback' * bool(model.get('byte_fallback'))}"
            raise InputError(f"its model is {kind}, and DeBERTa-v3's is a plain Unigram.")
        for step in _steps(spec["pre_tokenizer"], "pretokenizers"):
            if step["type"] != "Metaspace":
                raise InputError(f"it splits text by {step['type']}, and not only at spaces.")
        self._normalisers = list(_normalisers(spec["normalizer"]))

        special = {token["content"]: token["id"] for token in spec["added_tokens"]}
        self.added_tokens = [name for name in special if name not in _SPECIAL]
        self.pad_id, self.cls_id, self.sep_id = (special[n] for n in ("[PAD]", "[CLS]", "[SEP]"))
        self.unknown_id: int = model["unk_id"]
        vocabulary = model["vocab"]
        self._size = max(len(vocabulary), max(special.values()) + 1)
        ids = [
            index
            for index, (piece, score) in enumerate(vocabulary)
            if piece not in special and (score or not _BYTE_PIECE.fullmatch(piece))
        ]
        pieces, scores = [vocabulary[i][0] for i in ids], [vocabulary[i][1] for i in ids]
        self._unigram = Unigram(pieces, ids, scores, self.unknown_id)
        # The same as `ids` and `tokenize`, each traced once.
        self.traced_ids = tf.function(self.ids, [_TEXTS], autograph=False)
        self.traced_tokenize = tf.function(self.tokenize, [_TEXTS, _WORDS], autograph=False)

    @classmethod
    def from_folder(cls, folder: str | Path) -> "PieceTokenizer":
        """Reads a checkpoint's tokenizer.

        Raises:
            InputError: The folder has none, or one of another kind.
        """
        path = Path(folder) / TOKENIZER_FILE
        if not path.is_file():
            raise InputError(
                f"{folder} has no {TOKENIZER_FILE}. In `transformers`, "
                "AutoTokenizer.from_pretrained(folder).save_pretrained(folder) writes one."
            )
        try:
            return cls(json.loads(path.read_bytes()))
        except InputError as error:
            raise InputError(f"{path} cannot be used: {error}") from None
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"{path} is damaged, or is another kind of file ({cause}).") from None

    def __len__(self) -> int:
        """The number of ids."""
        return self._size

    def ids(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """Maps string [batch], in any bytes, to int32 [batch, (pieces)]."""
        return self._split(self._normalise(tf.convert_to_tensor(texts, tf.string)))[0]

    def tokenize(self, texts: tf.Tensor, words: tf.RaggedTensor) -> Pieces:
        """Splits texts into pieces, and finds those of each word.

        Args:
            texts: string [batch], as written.
            words: string [batch, (words)], from `tokenizer.tokenize` or from a parse of the texts.
        """
        texts = tf.convert_to_tensor(texts, tf.string)
        # In one call, so that the graph holds the tables once.
        normal = self._normalise(tf.concat([texts, words.values], axis=0))
        ids, pieces = self._split(normal[: tf.size(texts)])
        words = words.with_row_splits_dtype(tf.int64).with_values(normal[tf.size(texts) :])
        return Pieces(ids, align(words, pieces))

    def _normalise(self, texts: tf.Tensor) -> tf.Tensor:
        texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="replace")
        for normaliser in self._normalisers:
            texts = normaliser(texts)
        return texts

    def _split(self, texts: tf.Tensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Returns the ids and the text of the pieces. Each distinct word is split once."""
        words = tf.strings.split(tf.strings.regex_replace(texts, _SPACES, " "))
        distinct, index = tf.unique(words.values)
        ids, pieces = self._unigram.split(_WORD_START + distinct)
        at = tf.ragged.range(tf.gather(ids.row_starts(), index), tf.gather(ids.row_limits(), index))
        splits = tf.gather(at.row_splits, words.row_splits)
        ids = tf.RaggedTensor.from_row_splits(
            tf.gather(ids.values, at.values), splits, validate=False
        )
        return ids, ids.with_values(tf.gather(pieces.values, at.values))


def _steps(part: dict[str, Any] | None, key: str) -> list[dict[str, Any]]:
    if part is None:
        return []
    return [s for inner in part[key] for s in _steps(inner, key)] if key in part else [part]


def _normalisers(part: dict[str, Any] | None) -> Iterator[Callable[[tf.Tensor], tf.Tensor]]:
    for step in _steps(part, "normalizers"):
        kind = step["type"]
        if kind == "Precompiled":
            yield CharacterMap(base64.b64decode(step["precompiled_charsmap"]))
        elif kind == "NFC":
            yield compose
        elif kind == "Lowercase":
            yield lambda texts: tf.strings.lower(tf.strings.lower(texts), encoding="utf-8")
        elif kind != "Strip" and (kind, step.get("content")) != ("Replace", " "):
            # Those two tidy spaces, which splitting does anyway.
            raise InputError(f"it normalises text by {kind}, which DeBERTa-v3 does not.")
