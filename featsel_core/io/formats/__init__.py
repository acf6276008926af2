"""Parsers that convert each file format to a RawTable."""
