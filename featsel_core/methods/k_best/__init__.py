"""The k-best sweep: how well the k best variables predict, for each k."""
