"""Assignment of rows to the holdout set and to folds; one module per strategy."""
