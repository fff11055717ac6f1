"""MLflow: one run for each stored run."""
