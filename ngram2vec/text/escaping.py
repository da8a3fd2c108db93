"""Makes a user's text safe for a terminal or a spreadsheet."""

import unicodedata


def printable(text: str) -> str:
    """Returns the text with escapes for its control characters, which would steer a terminal or break a
    table."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def csv_cell(value: object) -> object:
    """Returns the value as a cell. Text that a spreadsheet would take for a formula gets an apostrophe in
    front."""
    if not isinstance(value, str):
        return value
    looks_like_formula = value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(value)}" if looks_like_formula else printable(value)
