"""Linkage between kernels.

Numba links a copy of every callee into its caller and generates machine code for it again, so compile time is
quadratic in the call depth. Here a kernel's machine code is generated once and called through a symbol, and an inlined
kernel is compiled only as far as LLVM IR.
"""

import copy
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen

from semdeap.jit.numba_internals.pipeline import KernelCompiler


def link_by_symbol(dispatcher: Any, symbol: str) -> None:
    """Make functions that are compiled later call `dispatcher`'s only overload through the external `symbol`.

    Every process must call this before it loads such a caller from the cache.
    """
    (result,) = dispatcher.overloads.values()
    llvm.add_symbol(symbol, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
    descriptor = copy.copy(result.fndesc)
    descriptor.mangled_name = symbol
    dispatcher.targetctx.remove_user_function(result.entry_point)
    dispatcher.targetctx.insert_user_function(result.entry_point, descriptor, [])


class _IrOnlyLibrary(codegen.JITCodeLibrary):
    """A code library that holds unoptimized LLVM IR for callers to inline, and has no machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """The code generator; once finalized, a stub, since `set_env` would write into the machine code."""
        if self._finalized:
            return SimpleNamespace(set_env=lambda *_: None)
        return self._codegen


class InlineCompiler(KernelCompiler):
    """A `KernelCompiler` that stops at LLVM IR."""

    def __init__(
        self,
        typing_context: Any,
        target_context: Any,
        library: Any,
        argument_types: Any,
        return_type: Any,
        flags: Any,
        local_types: Any,
    ) -> None:
        flags.no_cpython_wrapper = True
        library = _IrOnlyLibrary(target_context.codegen(), "inline")
        super().__init__(typing_context, target_context, library, argument_types, return_type, flags, local_types)
