"""The errors that the command line reports as one message, and users' text made fit to show."""

import re

# What a terminal obeys instead of showing: C0, DEL and C1 codes, line and paragraph separators,
# and overrides of the writing direction. Lone surrogates stand for raw bytes, as in file names.
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NO_MEMORY = re.compile(
    r"\bOOM\b|(?i:out.of.memory|failed to allocate)|ALLOC_FAILED|bad_alloc|"
    r"Dst tensor is not initialized"  # A copy to a GPU that is full.
)


def printable(text: str, keep: str = "") -> str:
    r"""Spells out control characters, as in `\x1b` or `\n`, but for those in `keep`."""
    return CONTROL.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


def is_out_of_memory(error: BaseException) -> bool:
    """Whether Python or TensorFlow ran out of memory. TensorFlow tells only by its wording."""
    if type(error).__module__.startswith("tensorflow."):
        return bool(_NO_MEMORY.search(str(error)))
    return isinstance(error, MemoryError)


class InputError(ValueError):
    """A mistake in what the user gave: a file, a setting or a folder. It names the cause."""


class NotFoundError(InputError):
    """There is no run or checkpoint of that name."""


class DivergedError(InputError):
    """Training reached a loss that is not finite."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped the work, after it was saved."""

    def __init__(self, signal_number: int, message: str) -> None:
        super().__init__(f"{message}. The same command continues from there.")
        self.signal_number = signal_number
