"""The device half: from the tree to OpenCL C 1.2."""
