"""One function for each command: it opens the files, calls the algorithms and writes the results."""
