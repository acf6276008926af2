"""Caching, progress, cancellation, threads and resource limits for concurrent calls."""
