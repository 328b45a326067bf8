"""One module per command, which serves both Python and the command line."""
