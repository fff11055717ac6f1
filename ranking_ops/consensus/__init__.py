"""From the metrics to one order, with families, verdicts and intervals."""
