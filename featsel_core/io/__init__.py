"""Reading of files into tables, with diagnostics for every assumption."""
