"""Cross-validation of selectors on shared folds."""
