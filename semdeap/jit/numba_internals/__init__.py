"""Every use of Numba's private interfaces. Review this package when raising the upper bound on Numba's version.

Only `semdeap.jit` imports these modules, and they import nothing else from semdeap.
"""
