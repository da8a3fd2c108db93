"""Defines the errors that a user can mend. Each message is one line that names the cause and the remedy."""


class Error(Exception):
    """The base class of ngram2vec's errors."""


class InputError(Error):
    """A file or a resource is not what the stage needs."""


class UsageError(Error):
    """An option is out of range or contradicts another."""


class UnknownTokenError(Error, KeyError):
    """The vectors do not have this word or n-gram."""


def shown(text: bytes | str) -> str:
    """Returns a piece of a user's file, short and on one line, for a message."""
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return repr(text if len(text) <= 60 else text[:60] + "…")
