"""Best subset selection: the model with the lowest residual sum of squares of each size."""
