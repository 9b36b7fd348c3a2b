"""Takes one instance, or one declaration, to OpenCL C text. `lowering` shows the order."""
