"""Records of scalars and arrays that Python and kernels share.

A kernel receives a `Struct` as one pointer. A `NamedTuple` of arrays would be copied field by field into every call,
with a reference count update for each array, which costs more than evaluating a node. Python owns the arrays; kernels
may change their contents and the scalar fields.
"""

import inspect
from typing import Any, ClassVar

import numpy as np
from numba import types

from semdeap.jit.arrays import to_numba_type
from semdeap.jit.numba_internals.struct_type import SLOT_BYTES, StructType, get_array_dtype


def _create_scalar_property(field_type: Any, slot: int) -> property:
    """Return a property that reads the scalar in `slot` from the shared memory, where kernels may have changed it."""
    if field_type == types.float64:
        return property(lambda struct: struct._float_slots[slot])
    return property(lambda struct: struct._int_slots[slot])


class Struct:
    """Base class of records that kernels receive by pointer.

    Declare the fields by annotation, as in a dataclass, and pass their values by keyword. A field is an `int`, `float`,
    `bool`, an array type of `semdeap.jit.arrays`, or another `Struct`. Scalars default to zero.
    """

    _numba_type_: ClassVar[StructType]
    _scalar_slots: ClassVar[dict[str, tuple[str, int]]]  # by field: the name of the memoryview, and the slot in it

    def __init_subclass__(cls) -> None:
        field_types = {name: to_numba_type(annotation) for name, annotation in inspect.get_annotations(cls).items()}
        cls._numba_type_ = StructType(f"{cls.__module__}.{cls.__name__}", field_types)
        cls._scalar_slots = {}
        for name, (field_type, slot) in cls._numba_type_.fields.items():
            if isinstance(field_type, types.Number | types.Boolean):
                view_name = "_float_slots" if field_type == types.float64 else "_int_slots"
                cls._scalar_slots[name] = (view_name, slot)
                setattr(cls, name, _create_scalar_property(field_type, slot))

    def __init__(self, **values: Any) -> None:
        slots = np.zeros(self._numba_type_.slot_count, np.int64)
        vars(self).update(_address=slots.ctypes.data, _int_slots=slots.data, _float_slots=slots.view(np.float64).data)
        for name, value in values.items():
            setattr(self, name, value)

    def get_field_address(self, name: str) -> int:
        """Return the memory address of the scalar field `name`."""
        return vars(self)["_address"] + SLOT_BYTES * self._numba_type_.fields[name].slot

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = vars(self)
        scalar_slot = self._scalar_slots.get(name)
        if scalar_slot:
            view_name, slot = scalar_slot
            attributes[view_name][slot] = value
            return

        field_type, slot = self._numba_type_.fields[name]
        int_slots = attributes["_int_slots"]
        if isinstance(field_type, types.Array):
            if value.dtype != get_array_dtype(field_type) or value.ndim != field_type.ndim or not value.flags.carray:
                raise TypeError(
                    f"{type(self).__name__}.{name} must be a writable, contiguous {field_type}; "
                    f"got dtype {value.dtype}, shape {value.shape} and strides {value.strides}"
                )
            int_slots[slot] = value.ctypes.data
            for shape_slot, extent in enumerate(value.shape, slot + 1):
                int_slots[shape_slot] = extent
        else:
            int_slots[slot] = value._address
        attributes[name] = value  # keeps the memory alive
