"""Compares the memory of the two versions' launches."""
