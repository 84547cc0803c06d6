import numpy as np
import pytest

from semdeap.numerics.quickselect import select_kth_smallest

VALUES = np.arange(6.0)
MISTYPED_VALUES = {
    "dtype": VALUES.astype(np.int64),
    "strides": VALUES[::2],
    "dimensions": VALUES.reshape(2, 3),
    "class": list(VALUES),
}


@pytest.mark.parametrize("difference", MISTYPED_VALUES)
def test_fast_path_rejects_other_argument_types(difference):
    assert select_kth_smallest(VALUES.copy(), 1) == 1
    assert select_kth_smallest(VALUES.copy(), 1) == 1  # the second call takes the fast path
    with pytest.raises(TypeError):
        select_kth_smallest(MISTYPED_VALUES[difference], 1)
