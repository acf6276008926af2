"""Blocks, chart style and table headings, shared by the pages and the exports."""
