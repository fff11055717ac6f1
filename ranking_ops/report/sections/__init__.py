"""The panels of the report, with a file for each topic."""
