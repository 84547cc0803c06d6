"""The implementation of `semdeap.kernels`, through which users write compiled operators."""
