"""The errors that a user can mend. Each message is one line that names the cause and the remedy."""


class InputError(Exception):
    """A file or a resource is not what the stage needs."""


class UsageError(Exception):
    """An option is out of range or contradicts another."""
