"""CUDA source in, the typed tree out. Only this package uses libclang."""
