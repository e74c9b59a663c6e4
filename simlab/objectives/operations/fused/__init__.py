"""Each operation as one Triton kernel, for CUDA. Importing a module here imports Triton."""
