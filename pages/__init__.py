"""The dashboard's pages: each reads the settings, calls the core and shows the result."""
