import numpy as np

from semdeap.jit.arrays import Floats
from semdeap.jit.kernel import kernel


@kernel
def get_from_end(values: Floats, offset: int) -> float:
    return values[-offset]


def test_user_kernel_counts_negative_indices_from_end():
    assert get_from_end(np.array([1.0, 2.0, 3.0]), 1) == 3
