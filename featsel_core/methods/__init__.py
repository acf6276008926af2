"""The selection methods, one package each."""
