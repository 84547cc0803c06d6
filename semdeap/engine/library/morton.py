"""Morton codes (Z-order) of real semantics, which sort the library when there are few cases.

Entries that are adjacent in this order have similar outputs, which keeps the bounding boxes of the sketch small. The
order affects only the speed of a search, not its result.
"""

import numpy as np

from semdeap.engine.library.sketch import LibrarySketch, count_groups
from semdeap.jit.arrays import Floats
from semdeap.jit.intrinsics import float_to_bits
from semdeap.jit.kernel import inline
from semdeap.semantic_vector import clamp_magnitude

# An output x is quantized logarithmically, to its sign and the leading bits of the double 1 + |x|.
_DIMENSION_COUNT = 6  # cases whose bits are interleaved
_EXPONENT_BITS = 3
_FRACTION_BITS = 6
_COORDINATE_BITS = 1 + _EXPONENT_BITS + _FRACTION_BITS
_LEVELS_PER_SIGN = 1 << (_EXPONENT_BITS + _FRACTION_BITS)
_DISCARDED_BITS = np.finfo(np.float64).nmant - _FRACTION_BITS
_MAX_MAGNITUDE = 254.0  # relative to the data's magnitude; keeps the exponent of 1 + |x| within `_EXPONENT_BITS`

# Each coordinate with its bits spaced `_DIMENSION_COUNT` apart.
_DILATED_COORDINATES = np.array(
    [
        sum((coordinate >> bit & 1) << (_DIMENSION_COUNT * bit) for bit in range(_COORDINATE_BITS))
        for coordinate in range(1 << _COORDINATE_BITS)
    ]
)


@inline
def compute_morton_code(sketch: LibrarySketch, outputs: Floats) -> int:
    """Return the Morton code of `outputs` on one case from each of the first groups of `sketch`."""
    code = 0
    for group in range(min(_DIMENSION_COUNT, count_groups(sketch))):
        case = sketch.grouped_cases[sketch.group_starts[group]]
        value = clamp_magnitude(outputs[case] / sketch.data_magnitude, _MAX_MAGNITUDE)
        level = (float_to_bits(1 + abs(value)) - float_to_bits(1.0)) >> _DISCARDED_BITS
        coordinate = _LEVELS_PER_SIGN + (level if value > 0 else -1 - level)
        code |= _DILATED_COORDINATES[coordinate] << (_DIMENSION_COUNT - 1 - group)
    return code
