"""Finds what a parsed unit declares: its items, types, variables, lambdas and instances."""
