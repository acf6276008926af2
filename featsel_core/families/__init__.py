"""Model families, one per target type, and the incrementally updated regression models that they create."""
