"""The widgets of the Derived page."""
