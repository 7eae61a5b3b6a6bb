"""The errors that the command line reports as one message, without a traceback."""


class InputError(ValueError):
    """A mistake in what the user gave: a file, a setting or a folder. It names the cause."""


class DivergedError(InputError):
    """Training reached a loss that is not finite."""
