"""Rows that resemble each other in their features: on one pad, one after another, or repeated.

None of this reads the response, so the folds never depend on it.
"""
