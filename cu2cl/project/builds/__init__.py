"""Reads a project's build: what it compiles, with which flags, and what it links."""
