"""Measures cu2cl and its programs beside CUDA. `python -m benchmarks --help` lists the parts."""
