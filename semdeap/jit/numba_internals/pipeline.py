"""Numba's compiler pipeline, extended with a pass that makes computed array indices unsigned.

Numba tests every signed index for a negative value, which counts from the end of the array. Traversing the node store
is mostly indexing, and those tests take about a tenth of a run. Constant indices such as `row[-1]`, and slices, are
not affected.
"""

from typing import Any

from numba import types
from numba.core import compiler, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import get_definition, guard
from numba.core.typed_passes import NopythonRewrites


def _get_unsigned_type(state: Any, index: ir.Var) -> Any:
    """Return the type of the variable `index`, with every non-literal integer in it made unsigned."""
    index_type = state.typemap[index.name]
    if isinstance(index_type, types.BaseTuple) and (definition := guard(get_definition, state.func_ir, index)):
        if isinstance(definition, ir.Expr) and definition.op == "build_tuple":
            return types.BaseTuple.from_types([_get_unsigned_type(state, item) for item in definition.items])
        return index_type
    if isinstance(index_type, types.Integer) and not isinstance(index_type, types.Literal):
        return types.uintp
    return types.unliteral(index_type)


def _is_subscript(instruction: Any) -> bool:
    """Return whether the IR `instruction` reads or writes `container[index]`."""
    return isinstance(instruction, ir.SetItem) or (isinstance(instruction, ir.Expr) and instruction.op == "getitem")


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndexPass(FunctionPass):
    """Rewrites the signature of every array subscript so that its computed indices are unsigned."""

    _name = "semdeap_unsigned_indices"

    def __init__(self) -> None:  # abstract in the base class
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for instruction, signature in list(state.calltypes.items()):
            if _is_subscript(instruction) and isinstance(signature.args[0], types.Array):
                array_type, _, *value_types = signature.args
                index_type = _get_unsigned_type(state, instruction.index)
                del state.calltypes[instruction]  # the mapping does not allow overwriting
                state.calltypes[instruction] = signature.replace(args=(array_type, index_type, *value_types))
        return True


class KernelCompiler(compiler.Compiler):
    """The nopython compiler, with unsigned indices in semdeap's kernels. Users' kernels keep Python's indexing."""

    def define_pipelines(self) -> list[Any]:
        """Return the pass manager for the function being compiled."""
        pass_manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        if self.state.func_id.modname.startswith("semdeap."):
            pass_manager.add_pass_after(_UnsignedIndexPass, NopythonRewrites)
            pass_manager.finalize()
        return [pass_manager]
