"""Errors, diagnostics, text formatting and the settings base class."""
