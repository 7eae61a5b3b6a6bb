"""The errors that the command line reports as one message, without a traceback."""


class InputError(ValueError):
    """A mistake in what the user gave: a file, a setting or a folder. It names the cause."""


class DivergedError(InputError):
    """Training reached a loss that is not finite."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped the work, after it was saved."""

    def __init__(self, signal_number: int, message: str) -> None:
        super().__init__(f"{message}. The same command continues from there.")
        self.signal_number = signal_number
