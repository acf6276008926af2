"""Type inference: numbers, dates, levels and missing values."""
