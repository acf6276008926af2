"""Forward selection over curves and pairwise interactions."""
