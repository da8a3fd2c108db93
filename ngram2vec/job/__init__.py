"""What every command shares: the table of its flags, the checks of its paths, provenance and --reuse."""
