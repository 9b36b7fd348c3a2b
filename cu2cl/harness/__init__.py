"""Runs originals and translations, and compares what they do."""
