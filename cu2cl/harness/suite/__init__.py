"""Verifies many programs: finds them, runs each apart from the rest, and reports on all."""
