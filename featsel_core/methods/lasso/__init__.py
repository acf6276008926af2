"""The lasso, as a fold selector for the comparison."""
