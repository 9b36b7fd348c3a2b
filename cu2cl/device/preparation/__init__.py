"""Changes whole functions and their calls, before any instance is made."""
