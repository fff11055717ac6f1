"""Dagster: a module for each of its concepts. The work itself is done elsewhere."""

LOCATION = "ranking_ops"
"""The code location's name, as in workspace.yaml."""

STUDY_TAG = "ranking_ops/study"
FILE_TAG = "ranking_ops/study_file"
FINGERPRINT_TAG = "ranking_ops/fingerprint"
REFUSED_TAG = "ranking_ops/refused"
"""Marks a run that failed on its input, and would fail the same way again."""
