"""The host half: runtime calls, launches, kernel stubs and their registration."""
