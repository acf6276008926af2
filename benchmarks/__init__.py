"""Timings, baseline comparisons and simulations. Run `python -m benchmarks --help`."""
