"""Folds, the fitted models and their held-out skill."""
