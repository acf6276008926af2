"""Detection of the header, the column names and the rows that are not data."""
