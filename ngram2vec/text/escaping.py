"""Makes a user's text safe for a terminal or a spreadsheet."""

import unicodedata


def printable(text: str) -> str:
    """With control characters spelt out, since they would steer a terminal or break a table."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def csv_cell(value: object) -> object:
    """A spreadsheet takes text that starts like a formula for one, unless an apostrophe leads."""
    if not isinstance(value, str):
        return value
    looks_like_formula = value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(value)}" if looks_like_formula else printable(value)
