"""Lessons that run the package's methods on synthetic data with a known ground truth."""
