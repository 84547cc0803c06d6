"""Kernels: functions that Numba compiles on first use, for the single signature that their annotations declare.

For debugging, the environment variable `SEMDEAP_STOCK_NUMBA=1` compiles them with plain `numba.njit`, without the
custom pipeline, linkage and cache. Results are the same, but every process compiles all that it uses.
"""

import dis
import functools
import inspect
import os
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numba
import numpy as np

from semdeap.errors import InputError
from semdeap.jit.arrays import to_numba_type
from semdeap.jit.cache import KernelCache
from semdeap.jit.clock import pause_clocks
from semdeap.jit.numba_internals.caching import attach_cache
from semdeap.jit.numba_internals.dispatchers import COMPILER_LOCK, create_c_function, get_entry_point
from semdeap.jit.numba_internals.linkage import InlineCompiler, link_by_symbol
from semdeap.jit.numba_internals.pipeline import KernelCompiler
from semdeap.jit.source_hash import hash_function, hash_module_sources, is_semdeap_module

# Read once, so that a cached kernel never contains a callee that was compiled in the other mode.
USE_STOCK_NUMBA = os.environ.get("SEMDEAP_STOCK_NUMBA", "0") not in ("", "0")


def _get_signature(function: Callable[..., Any]) -> Any:
    """Return the Numba signature that the annotations of `function` declare.

    The return type is inferred unless it is annotated as `int`, which widens a node index from an int32 array to int64.
    """
    python_signature = inspect.signature(function, eval_str=True)
    argument_types = []
    for name, parameter in python_signature.parameters.items():
        try:
            argument_types.append(to_numba_type(parameter.annotation))
        except (AttributeError, TypeError) as error:
            raise InputError(
                f"kernel {function.__name__}: annotate the parameter '{name}' with int, float, bool, "
                "or a type from semdeap.kernels"
            ) from error
    if python_signature.return_annotation is int:
        return numba.int64(*argument_types)
    return tuple(argument_types)


def _compile_with_cache(compilable: Any, function: Callable[..., Any], digest: str | None, *arguments: Any) -> None:
    """Call `compilable.compile(*arguments)`, using the cache entry of `function` unless `digest` is None."""
    with pause_clocks(), COMPILER_LOCK:
        if digest is None:
            compilable.compile(*arguments)
            return
        with KernelCache(function, digest) as cache:
            attach_cache(compilable, cache)
            compilable.compile(*arguments)


def _find_callees(function: Callable[..., Any]) -> list[Kernel]:
    """Return the kernels that `function` refers to as globals, as attributes of a module, or in its closure."""
    values: list[Any] = []
    for instruction in dis.get_instructions(function):
        if instruction.opname == "LOAD_GLOBAL":
            values.append(function.__globals__.get(instruction.argval))
        elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and values and inspect.ismodule(values[-1]):
            values.append(getattr(values[-1], instruction.argval, None))
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    return [value for value in values if isinstance(value, Kernel)]


@functools.cache
def _load_callees(function: Callable[..., Any]) -> None:
    """Load the kernels that `function` calls, whose symbols must be defined before its machine code is loaded."""
    for callee in _find_callees(function):
        if callee.is_inline:
            _load_callees(callee.function)
        else:
            callee.load()


class _FastPath(NamedTuple):
    """The argument types of a call that Numba has accepted, for skipping its type check on later calls.

    Attributes:
        argument_classes: The class of each argument.
        array_layouts: The index, dtype and number of dimensions of each array argument.
        entry_point: The compiled function, which checks no types. It is None before the first call.
    """

    argument_classes: list[type]
    array_layouts: list[tuple[int, Any, int]]
    entry_point: Any


class Kernel:
    """A lazily compiled function that Python and other kernels can call.

    Attributes:
        function: The Python function.
        is_inline: Whether other kernels inline it instead of calling it.
    """

    def __init__(self, function: Callable[..., Any], is_inline: bool, **numba_options: Any) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.is_inline = is_inline
        self._numba_options = {"error_model": "numpy", "no_cfunc_wrapper": True, **numba_options}
        if not is_semdeap_module(function.__module__):
            self._numba_options["boundscheck"] = True  # an invalid index in a user's kernel raises IndexError
        self._dispatcher: Any = None
        self._is_loading = False
        self._fast_path = _FastPath([], [], None)
        hash_module_sources(function.__module__)  # memoized now, in case the files are edited after the import

    def load(self) -> Any:
        """Load the kernel from the cache or compile it, if that has not been done, and return its Numba dispatcher."""
        if self._dispatcher is not None:
            return self._dispatcher
        with pause_clocks(), COMPILER_LOCK:
            if self._is_loading:
                raise InputError(f"kernel {self.function.__name__} is recursive; use a loop with a stack instead")
            self._is_loading = True
            try:
                if self._dispatcher is None:  # another thread may have loaded it before the lock was acquired
                    self._dispatcher = self._compile_dispatcher()
            finally:
                self._is_loading = False
        return self._dispatcher

    def _compile_dispatcher(self) -> Any:
        """Return a dispatcher with the kernel's machine code."""
        function = self.function
        _load_callees(function)
        signature = _get_signature(function)
        # Releasing the GIL lets other threads run during a long kernel, such as the one that ends an orphaned worker.
        options = {"nogil": True, **self._numba_options}
        if USE_STOCK_NUMBA:
            return numba.njit([signature], **options)(function)

        dispatcher = numba.njit(pipeline_class=KernelCompiler, **options)(function)
        digest = hash_function(function)
        _compile_with_cache(dispatcher, function, digest, signature)
        dispatcher.disable_compile()
        link_by_symbol(dispatcher, f"{function.__module__}.{function.__qualname__}.{digest or id(self)}")
        return dispatcher

    @functools.cached_property
    def _inline_dispatcher(self) -> Any:
        """A dispatcher with the kernel's LLVM IR, for callers to inline."""
        dispatcher = numba.njit(forceinline=True, pipeline_class=InlineCompiler, **self._numba_options)(self.function)
        dispatcher.compile(_get_signature(self.function))
        dispatcher.disable_compile()
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        """The type that Numba assigns to this object when another kernel refers to it."""
        with COMPILER_LOCK:
            if self.is_inline and not USE_STOCK_NUMBA:
                return numba.types.Dispatcher(self._inline_dispatcher)
            return numba.types.Dispatcher(self.load())

    def __call__(self, *arguments: Any) -> Any:
        """Run the kernel. `arguments` must have the annotated types."""
        # Numba's type check takes longer than a short kernel, so compare with the last accepted types instead.
        argument_classes, array_layouts, entry_point = self._fast_path
        if entry_point is None or argument_classes != [*map(type, arguments)]:
            return self._call_dispatcher(arguments)
        for index, dtype, ndim in array_layouts:
            array = arguments[index]
            if array.dtype is not dtype or array.ndim != ndim or not array.flags.carray:
                return self._call_dispatcher(arguments)
        return entry_point(*arguments)

    def _call_dispatcher(self, arguments: tuple[Any, ...]) -> Any:
        """Run the kernel through Numba's type check, and record the types of `arguments` for the fast path."""
        dispatcher = self.load()
        result = dispatcher(*arguments)
        if not USE_STOCK_NUMBA:
            array_layouts = [
                (index, argument.dtype, argument.ndim)
                for index, argument in enumerate(arguments)
                if isinstance(argument, np.ndarray)
            ]
            self._fast_path = _FastPath([*map(type, arguments)], array_layouts, get_entry_point(dispatcher))
        return result

    def __reduce__(self) -> str:
        """Pickle the kernel by name, like a function."""
        return self.function.__qualname__


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate `function` so that it is compiled on first use. All its parameters must be annotated."""
    return cast(Function, Kernel(function, is_inline=False))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate `function` as a kernel that other kernels inline. Use it where a call would cost more than the body."""
    return cast(Function, Kernel(function, is_inline=True))


def inline_fastmath[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate `function` as an inlined kernel whose sums may be reordered and fused, so that they are vectorized."""
    return cast(Function, Kernel(function, is_inline=True, fastmath={"reassoc", "contract"}))


def create_scalar_kernel[Function: Callable[..., Any]](function: Function, name: str) -> Function:
    """Return `function`, typically a lambda, as an inlined kernel called `name`. A kernel is returned unchanged.

    A parameter named `position` is annotated as `int`, and all others as `float`.
    """
    if isinstance(function, Kernel):
        return function
    function.__name__ = name
    function.__qualname__ = name
    parameters = inspect.signature(function).parameters
    function.__annotations__ = {parameter: int if parameter == "position" else float for parameter in parameters}
    return inline(function)


def load_kernels(*functions: object) -> None:
    """Load or compile those of `functions` that are kernels now, instead of on first use."""
    for function in functions:
        if isinstance(function, Kernel):
            function.load()


def is_compilable(function: object) -> bool:
    """Return whether `function` is a kernel or is decorated with `numba.njit`."""
    return isinstance(function, Kernel) or numba.extending.is_jitted(function)


def compile_c_function(loop: Callable[..., None], body: Callable[..., Any]) -> Any:
    """Compile `loop` with the C calling convention, and return an object whose `address` is the function pointer.

    Args:
        loop: A closure with annotated parameters that returns nothing.
        body: The compiled function that `loop` closes over. It distinguishes the cache entries of one closure.
    """
    loop.__qualname__ += f".{body.__module__}.{body.__name__}"
    _load_callees(loop)
    c_function = create_c_function(loop, _get_signature(loop), error_model="numpy")
    digest = None if USE_STOCK_NUMBA else hash_module_sources(loop.__module__, body.__module__)
    _compile_with_cache(c_function, loop, digest)
    return c_function
