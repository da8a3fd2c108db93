"""The errors that a user can mend. Each message is one line that names the cause and the remedy."""


class Error(Exception):
    """The base of them all."""


class InputError(Error):
    """A file or a resource is not what the stage needs."""


class UsageError(Error):
    """An option is out of range or contradicts another."""


class UnknownTokenError(Error, KeyError):
    """The vectors do not have this word or n-gram."""
