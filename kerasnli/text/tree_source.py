"""Where a sentence's tree comes from."""

import hashlib
from pathlib import Path

import tensorflow as tf

from kerasnli.files import file_digest
from kerasnli.text.parser import SHIPPED, Parser
from kerasnli.text.transitions import fixed_shape

FIXED_SHAPES = ("balanced", "left", "right")


class TreeSource:
    """Gives trees to sentences that have none, and says whether given ones are used.

    Args:
        mode: "auto" takes a given parse and parses the rest; "given" insists on a parse;
            "parser" parses everything; "balanced", "left" and "right" go by length alone.
        parser_folder: The parser to use in place of the shipped one.
    """

    def __init__(self, mode: str = "auto", parser_folder: str | Path | None = None) -> None:
        self.mode = mode
        folder = Path(parser_folder or SHIPPED)
        self.parser = None if mode in FIXED_SHAPES else Parser.load(folder)
        if self.parser is not None:
            self.parser.scorer.fix_weights()
        self._parser_digest = "" if self.parser is None else _folder_digest(folder, "*")
        # The same as `build`, traced once for all batches.
        self.traced_build = tf.function(
            self.build,
            input_signature=[tf.RaggedTensorSpec([None, None], tf.string)],
            autograph=False,
        )

    @property
    def takes_given(self) -> bool:
        """Whether a parse that comes with a sentence is used."""
        return self.mode in ("auto", "given")

    def build(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        """Maps cased tokens [batch, (words)] to padded transitions [batch, 2 * words - 1]."""
        if self.parser is not None:
            return self.parser.parse(tokens)
        return fixed_shape(tf.cast(tokens.row_lengths(), tf.int32), self.mode)  # type: ignore[arg-type]

    def fingerprint(self) -> str:
        """Changes whenever tokens or trees might: with the mode, the weights or the code."""
        return f"{self.mode} {self._parser_digest} {_folder_digest(Path(__file__).parent, '*.py')}"


def _folder_digest(folder: Path, pattern: str) -> str:
    digests = [file_digest(path) for path in sorted(folder.glob(pattern)) if path.is_file()]
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()
