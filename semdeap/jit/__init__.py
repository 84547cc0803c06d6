"""Just-in-time compilation on top of Numba: kernels, structs, intrinsics and the on-disk kernel cache."""
