"""Failures that are not the input's fault. Each message says what to do."""


class OperationError(RuntimeError):
    """A server, a database or a run failed."""


class TrackingError(OperationError):
    """The ranking is stored, but MLflow has not recorded it."""


class Damaged(Exception):
    """A stored file is missing, or is not as it was written."""
