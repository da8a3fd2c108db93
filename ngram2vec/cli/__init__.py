"""Usage text, parsing and printing: the only code that prints or exits."""
