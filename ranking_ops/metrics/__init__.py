"""The metrics, with a file for each kind."""
