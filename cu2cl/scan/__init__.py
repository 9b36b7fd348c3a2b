"""What a project uses of CUDA, and where its migration needs a person."""
