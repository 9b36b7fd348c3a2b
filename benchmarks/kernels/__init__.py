"""Times the kernels of whole programs, as CUDA and as translated, on one NVIDIA GPU."""
