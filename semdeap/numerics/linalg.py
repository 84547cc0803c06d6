"""Dense linear algebra for kernels, on vectors and matrices so small that a BLAS call would cost more than its work."""

import math

from semdeap.jit.arrays import Floats, Floats2
from semdeap.jit.kernel import inline, inline_fastmath, kernel

# The range of norms whose squares neither underflow nor overflow.
MIN_SAFE_NORM = 1e-150
MAX_SAFE_NORM = 1e150


@inline_fastmath
def compute_dot_product(a: Floats, b: Floats) -> float:
    """Return the dot product of `a` and the first `len(a)` elements of `b`."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def compute_rms(values: Floats) -> float:
    """Return the root mean square of `values` for use as a scale, or 1 if it is outside the safe range."""
    rms = math.sqrt(compute_dot_product(values, values) / len(values))
    return rms if MIN_SAFE_NORM < rms < MAX_SAFE_NORM else 1.0


@kernel
def orthogonalize_vector(basis: Floats2, rank: int, vector: Floats, tolerance: float) -> float:
    """Set `basis[rank]` to the component of `vector` orthogonal to `basis[:rank]`, by modified Gram-Schmidt.

    The first `rank` rows must be orthonormal, and the new row is not normalized. Return its squared norm, or 0 if that
    is not finite or at most `tolerance` times the squared norm of `vector`.
    """
    component = basis[rank]
    for i in range(len(component)):
        component[i] = vector[i]
    for row in range(rank):
        direction = basis[row]
        projection = compute_dot_product(component, direction)
        for i in range(len(component)):
            component[i] -= projection * direction[i]
    squared_norm = compute_dot_product(component, component)
    return squared_norm if tolerance * compute_dot_product(vector, vector) < squared_norm < math.inf else 0.0


@inline
def invert_in_place(matrix: Floats2, size: int) -> None:
    """Invert the positive definite block `matrix[:size, :size]` by Gauss-Jordan elimination without pivoting."""
    for k in range(size):
        reciprocal = 1 / matrix[k, k]
        matrix[k, k] = 1.0
        for j in range(size):
            matrix[k, j] *= reciprocal
        for i in range(size):
            if i != k:
                multiplier = matrix[i, k]
                matrix[i, k] = 0.0
                for j in range(size):
                    matrix[i, j] -= multiplier * matrix[k, j]
