"""numba and LLVM helpers that several stages share."""
