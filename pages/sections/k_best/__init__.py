"""The parts of the K-best page."""
