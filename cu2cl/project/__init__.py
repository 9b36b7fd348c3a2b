"""What to translate: sources, flags and targets."""
