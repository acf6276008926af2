"""The widgets of the Nonlinear page."""
