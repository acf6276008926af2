"""Session state, widgets and rendering shared by all pages."""
