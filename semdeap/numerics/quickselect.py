"""Order statistics for kernels. Numba's `np.partition` takes seconds to compile."""

from semdeap.jit.arrays import Floats
from semdeap.jit.kernel import kernel


@kernel
def select_kth_smallest(values: Floats, k: int) -> float:
    """Return `sorted(values)[k]` by Hoare's quickselect, which partitions `values` in place around index `k`."""
    low = 0
    high = len(values) - 1
    while low < high:
        pivot = values[k]
        left = low
        right = high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while pivot < values[right]:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left += 1
                right -= 1
        if right < k:
            low = left
        if k < left:
            high = right
    return values[k]
