"""What `cu2cl-tool` writes: the same translation, in the files that CU2CL's users expect."""
