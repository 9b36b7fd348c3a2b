"""Reads inline PTX into the tree, as the C that does the same."""
