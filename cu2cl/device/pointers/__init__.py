"""Turns references into pointers, and infers the address space of each pointer."""
