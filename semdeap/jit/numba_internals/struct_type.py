"""The Numba type of a `Struct`, with the typing and lowering of its field accesses.

A struct is a pointer to an array of 8-byte slots. A scalar field takes one slot, and so does the address of a nested
struct. An array field takes one slot for its data pointer, followed by one for each dimension of its shape.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np import arrayobj, numpy_support

SLOT_BYTES = 8
_SLOT_TYPE = ir.IntType(8 * SLOT_BYTES)


class FieldLayout(NamedTuple):
    """The type and location of a struct's field.

    Attributes:
        numba_type: A scalar type, an array type or a `StructType`.
        slot: The index of the field's first slot.
    """

    numba_type: Any
    slot: int


class StructType(types.Type):
    """The Numba type of one `Struct` subclass.

    Attributes:
        fields: The layout of each field, by name.
        slot_count: The total number of slots.
    """

    def __init__(self, name: str, field_types: dict[str, Any]) -> None:
        super().__init__(name)
        self.fields: dict[str, FieldLayout] = {}
        self.slot_count = 0
        for field_name, field_type in field_types.items():
            self.fields[field_name] = FieldLayout(field_type, self.slot_count)
            self.slot_count += 1 + getattr(field_type, "ndim", 0)


def get_array_dtype(array_type: Any) -> Any:
    """Return the NumPy dtype of the elements of the Numba `array_type`."""
    return numpy_support.as_dtype(array_type.dtype)


@register_model(StructType)
class _StructModel(models.PrimitiveModel):
    """Represents a struct as a pointer to its first slot."""

    def __init__(self, model_manager: Any, struct_type: StructType) -> None:
        super().__init__(model_manager, struct_type, _SLOT_TYPE.as_pointer())


@unbox(StructType)
def _unbox_struct(struct_type: StructType, instance: Any, unbox_context: Any) -> Any:
    """Convert the Python object `instance` to the pointer in its `_address` attribute."""
    python_api = unbox_context.pyapi
    address = python_api.object_getattr_string(instance, "_address")
    pointer = unbox_context.builder.bitcast(python_api.long_as_voidptr(address), _SLOT_TYPE.as_pointer())
    python_api.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _StructAttributeTemplate(AttributeTemplate):
    """Infers the type of `struct.name`."""

    key = StructType

    def generic_resolve(self, struct_type: StructType, name: str) -> Any:
        return struct_type.fields[name].numba_type


def _get_slot_pointer(builder: Any, struct: Any, slot: int, pointee_type: Any) -> Any:
    """Return the address of `slot` in `struct`, as a pointer to the LLVM type `pointee_type`."""
    address = builder.gep(struct, [_SLOT_TYPE(slot)], inbounds=True)
    return builder.bitcast(address, pointee_type.as_pointer())


def _load_array_field(context: Any, builder: Any, struct: Any, array_type: Any, slot: int) -> Any:
    """Return the C-contiguous array whose data pointer is in `slot`. It has no reference count: Python owns it."""
    element_type = context.get_data_type(array_type.dtype)
    item_size = _SLOT_TYPE(context.get_abi_sizeof(element_type))
    shape_slots = range(slot + 1, slot + 1 + array_type.ndim)
    shape = [builder.load(_get_slot_pointer(builder, struct, shape_slot, _SLOT_TYPE)) for shape_slot in shape_slots]
    strides = [item_size]
    for extent in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], extent))
    array = arrayobj.make_array(array_type)(context, builder)
    arrayobj.populate_array(
        array,
        data=builder.load(_get_slot_pointer(builder, struct, slot, element_type.as_pointer())),
        shape=cgutils.pack_array(builder, shape),
        strides=cgutils.pack_array(builder, strides),
        itemsize=item_size,
        meminfo=None,
    )
    return imputils.impl_ret_untracked(context, builder, array_type, array._getvalue())


@lower_getattr_generic(StructType)
def _lower_get_field(context: Any, builder: Any, struct_type: StructType, struct: Any, name: str) -> Any:
    """Emit the code for `struct.name`."""
    field_type, slot = struct_type.fields[name]
    if isinstance(field_type, types.Array):
        return _load_array_field(context, builder, struct, field_type, slot)
    pointer = _get_slot_pointer(builder, struct, slot, context.get_data_type(field_type))
    return context.unpack_value(builder, field_type, pointer)


@lower_setattr_generic(StructType)
def _lower_set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    """Emit the code for `struct.name = value`, where the field is a scalar."""
    struct_type, value_type = signature.args
    struct, value = arguments
    field_type, slot = struct_type.fields[name]
    converted_value = context.cast(builder, value, value_type, field_type)
    pointer = _get_slot_pointer(builder, struct, slot, context.get_data_type(field_type))
    context.pack_value(builder, field_type, converted_value, pointer)
