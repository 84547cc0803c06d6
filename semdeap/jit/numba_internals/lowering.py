"""Helpers for emitting LLVM IR. `context` is Numba's target context, and `builder` an `llvmlite.ir.IRBuilder`."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.np import arrayobj


def emit_llvm_call(builder: Any, name: str, return_type: Any, arguments: Sequence[Any], **call_options: Any) -> Any:
    """Declare the LLVM intrinsic `name` if necessary, emit a call with `arguments`, and return its result."""
    function_type = ir.FunctionType(return_type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, arguments, **call_options)


def get_data_pointer(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """Return the pointer to the first element of `array`."""
    return arrayobj.make_array(array_type)(context, builder, array).data


def emit_bounds_check(context: Any, builder: Any, array_type: Any, array: Any, index: int) -> None:
    """Emit a check that `array` has an element at the flat `index`, if bounds checks are enabled."""
    if context.enable_boundscheck:
        element_count = arrayobj.make_array(array_type)(context, builder, array).nitems
        cgutils.do_boundscheck(context, builder, ir.IntType(64)(index), element_count)


def emit_array_view(context: Any, builder: Any, array_type: Any, array: Any, view_type: Any) -> Any:
    """Return a view of `array` as `view_type`, which has the same item size. The view has no reference count."""
    source = arrayobj.make_array(array_type)(context, builder, array)
    view = arrayobj.make_array(view_type)(context, builder)
    data = builder.bitcast(source.data, context.get_data_type(view_type.dtype).as_pointer())
    arrayobj.populate_array(view, data, source.shape, source.strides, source.itemsize, meminfo=None)
    return view._getvalue()


def get_void_result(context: Any) -> Any:
    """Return the value that the implementation of a void intrinsic must return."""
    return context.get_dummy_value()
