"""Calls functors on the arrays of NumPy, CuPy, PyTorch and JAX, and compiles them at first use."""
