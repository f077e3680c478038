class Error(Exception):
    """Anything that keeps spillcheck from giving a verdict."""


class InputError(Error, ValueError):
    """A table, a policy or an option is wrong or unclear. The message names the cause."""


class Unfinished(Error):
    """The work could not be finished, so nothing was shown to be safe.

    If your system or assistant raised an exception, the first is this one's `__cause__`.
    """
