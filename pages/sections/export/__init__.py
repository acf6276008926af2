"""The widgets of the Export page."""
