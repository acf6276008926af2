"""Sums, differences, products and ratios of two columns, scored by their gain in class separation."""
