"""The widgets and tabs of the Separation page."""
