"""Statistical functions on arrays."""
