"""Reads functions, statements and expressions into the tree."""
