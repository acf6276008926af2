"""Preparation of a table for selection: column roles, cleaning, the split and cached statistics."""
