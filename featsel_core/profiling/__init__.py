"""A first look at a table: what each column holds, how it relates to the target, and what may need cleaning."""
