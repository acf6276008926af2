"""Forward, backward and stepwise selection."""
