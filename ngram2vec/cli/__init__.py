"""Shows help, parses arguments and prints results. It is the only code that prints or exits."""
