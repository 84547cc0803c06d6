"""The primitives that programs are built from, and the calling convention through which kernels evaluate them.

The modules of built-in primitives keep their names, and so do the constants in them: users' pickles refer to both.
"""
