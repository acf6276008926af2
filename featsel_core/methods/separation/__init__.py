"""Wasserstein distances between the classes in each column, and their chance levels."""
