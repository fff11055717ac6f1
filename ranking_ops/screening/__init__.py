"""Scorecard screening: buckets, information value, stability and the features kept."""
