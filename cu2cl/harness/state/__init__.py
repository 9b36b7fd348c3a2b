"""A launch's memory with its types, as the checks compare it and replay loads it."""
