"""The widgets and tabs of the Stepwise page."""
