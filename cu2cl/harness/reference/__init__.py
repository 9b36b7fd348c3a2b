"""Builds the original program, with none of the rules, the lowering or the support library."""
