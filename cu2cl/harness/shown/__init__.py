"""Compares what the two versions show: exit status, standard output and files."""
