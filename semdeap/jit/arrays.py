"""Array annotations that both mypy and Numba read, and array allocation.

All the array types are C-contiguous. A numeric suffix is the number of dimensions.
"""

import math
from typing import Annotated, Any, get_args, get_origin

import numpy as np
from numba import types
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = Annotated[Array, types.int32[::1]]
Ints2 = Annotated[Array, types.int32[:, ::1]]
Longs = Annotated[Array, types.int64[::1]]
Longs2 = Annotated[Array, types.int64[:, ::1]]
Floats = Annotated[Array, types.float64[::1]]
Floats2 = Annotated[Array, types.float64[:, ::1]]
Floats3 = Annotated[Array, types.float64[:, :, ::1]]
Singles = Annotated[Array, types.float32[::1]]
Singles2 = Annotated[Array, types.float32[:, ::1]]
Singles3 = Annotated[Array, types.float32[:, :, ::1]]
PackedBytes = Annotated[bytes, types.Bytes(types.uint8, 1, "C", readonly=True)]  # the result of `ndarray.tobytes()`

_SCALAR_TYPES = {int: types.int64, float: types.float64, bool: types.boolean}
_CACHE_LINE_BYTES = 64


def to_numba_type(annotation: Any) -> Any:
    """Return the Numba type of `annotation`: a scalar type, an array type, a `Struct`, or a `NamedTuple` of these."""
    if get_origin(annotation) is Annotated:
        python_type, metadata = get_args(annotation)
        if isinstance(metadata, types.Type):
            return metadata
        return to_numba_type(python_type)
    if annotation in _SCALAR_TYPES:
        return _SCALAR_TYPES[annotation]
    if issubclass(annotation, tuple):
        field_types = [to_numba_type(field_annotation) for field_annotation in annotation.__annotations__.values()]
        return types.BaseTuple.from_types(field_types, annotation)
    return annotation._numba_type_


def allocate_ints(count: int) -> Array:
    """Return an uninitialized int32 array of length `count`. Pages that are never written use no physical memory."""
    return np.empty(count, np.int32)


def allocate_aligned(shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    """Return an uninitialized array that starts on a cache line boundary, so that no vector load spans two lines."""
    byte_count = math.prod(map(int, shape)) * np.dtype(dtype).itemsize
    buffer = np.empty(byte_count + _CACHE_LINE_BYTES, np.uint8)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[offset : offset + byte_count].view(dtype).reshape(shape)
