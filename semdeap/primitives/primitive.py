"""`Primitive`, the record that describes one function of a primitive set."""

import enum
import functools
import io
import math
import pickle
import pkgutil
import sys
from collections.abc import Callable, Sized
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
lazy import cloudpickle

from semdeap.errors import InputError
from semdeap.jit.kernel import Kernel, create_scalar_kernel
from semdeap.primitives.call_frame import ScalarFunction, apply_forward_loop, compile_forward_loop

ARGUMENT_NAMES = "abcdefghijklmnop"  # in a primitive's `numpy` and `sympy` expressions

_FUNCTION_FIELDS = ("function", "inverse", "other_inverse", "slope", "for_small_angles")


class Precedence(enum.IntEnum):
    """Operator precedence in printed formulas, from lowest to highest."""

    CONDITIONAL = 0
    OR = 1
    XOR = 2
    AND = 3
    NOT = 4
    SUM = 5
    PRODUCT = 6
    SIGN = 7
    POWER = 8
    ATOM = 9


class Notation(NamedTuple):
    """The operator syntax of a primitive.

    Attributes:
        template: A format string with a placeholder for each operand.
        precedence: The precedence of the resulting expression.
        operand_precedences: For each operand, the lowest precedence that needs no parentheses.
        is_associative: Whether an operand with the same operator needs no parentheses either.
    """

    template: str
    precedence: Precedence
    operand_precedences: tuple[Precedence, ...]
    is_associative: bool = False


class Protection(NamedTuple):
    """The domain of the unprotected function, and how the protected primitive extends it.

    Attributes:
        low: The minimum of the last argument at which the unprotected function is defined.
        high: The maximum of the last argument at which the unprotected function is defined.
        sympy: The protected function as a SymPy expression, valid outside that range too.
        at_zero: The protected value where the last argument is 0, if the unprotected function is undefined there.
        unprotected_numpy: The unprotected function as a NumPy expression, which is not finite outside its domain.
    """

    low: float = -math.inf
    high: float = math.inf
    sympy: str = ""
    at_zero: int | None = None
    unprotected_numpy: str = ""


@dataclass(frozen=True, eq=False)
class Primitive:
    """A function that programs can use. Only `function` and `arity` are required.

    Attributes:
        function: Takes and returns numbers or Booleans. If it is decorated with `numba.njit`, it runs compiled.
        arity: The number of arguments.
        inverse: `inverse(desired, position, *arguments)` returns the value of the argument at `position` for which the
            output is `desired`: `INSIGNIFICANT` if any value gives it, and `INCONSISTENT` if none does. Boolean
            functions need no inverse.
        other_inverse: A second solution of the same equation, for AGX.
        slope: `slope(output, position, *arguments)` returns the partial derivative with respect to the argument at
            `position`. By default it is approximated by central differences.
        for_small_angles: A faster equivalent of a periodic `function`, valid for arguments up to 2**36 in magnitude.
        name: The name in formulas. The default is the name of `function`.
        summary: The description in `semdeap list`.
        numpy: The function as a NumPy expression in `a`, `b`, …, such as `"a * np.abs(a)"`, for exports.
        sympy: The function as a SymPy expression, such as `"a * Abs(a)"`.
        notation: The operator syntax, if it is not printed as a function call.
        protection: How it extends the domain of the unprotected function, if it does.
        period: The period of a periodic function, and otherwise 0.
        parity: 1 for an even function, -1 for an odd function, and otherwise 0.
        degree: The degree `k` of a positively homogeneous function, for which `f(c*a, c*b) == c**k * f(a, b)`.
        equals: Python and NumPy functions that compute identical results.
        python: Python's unprotected versions, which raise an exception outside the domain.
    """

    function: Callable[..., Any]
    arity: int
    inverse: ScalarFunction | None = None
    other_inverse: ScalarFunction | None = None
    slope: ScalarFunction | None = None
    for_small_angles: ScalarFunction | None = None
    name: str = ""
    summary: str = ""
    numpy: str = ""
    sympy: str = ""
    notation: Notation | None = None
    protection: Protection = field(default_factory=Protection)
    period: float = 0.0
    parity: int = 0
    degree: int | None = None
    equals: tuple[Callable[..., Any], ...] = ()
    python: tuple[Callable[..., Any], ...] = ()

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"a Primitive's function must be callable, not {self.function!r}")
        if not isinstance(self.arity, int) or self.arity < 0:
            raise InputError(f"a Primitive's arity must be a non-negative integer, not {self.arity!r}")
        if not self.name:
            object.__setattr__(self, "name", getattr(self.function, "__name__", ""))

    @property
    def __name__(self) -> str:
        """The name under which DEAP's `addPrimitive` registers it."""
        return self.name

    def __call__(self, *arguments: Any) -> Any:
        """Evaluate the function on `arguments`, which are scalars or arrays."""
        if isinstance(self.function, Kernel) and any(isinstance(argument, Sized) for argument in arguments):
            loop = compile_forward_loop(self.function, self.arity, self.for_small_angles)
            return apply_forward_loop(loop, *arguments)
        return self.function(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a built-in primitive by name, and a user's with cloudpickle, since its fields are often lambdas."""
        if name := _find_built_in_name(self):
            return pkgutil.resolve_name, (name,)
        return pickle.loads, (_pickle_by_value(self),)

    def __deepcopy__(self, memo: dict[int, Any]) -> Primitive:
        """Return the same object, as for a function: it is immutable, and compared by identity."""
        return self

    @property
    def parameters(self) -> str:
        """The parameter list of the `numpy` and `sympy` expressions, such as `"a, b"`."""
        return ", ".join(ARGUMENT_NAMES[: self.arity])

    def on_arrays(self, *arguments: Any) -> Any:
        """Evaluate the `numpy` expression on the arrays `arguments`; without one, call `function` once per element."""
        if self.numpy:
            return _create_numpy_function(self.parameters, self.numpy)(*arguments)
        if not arguments:
            return self.function()
        return np.vectorize(self._evaluate_or_nan, otypes=[float])(*arguments)

    def _evaluate_or_nan(self, *arguments: float) -> float:
        """Return `function(*arguments)`, or NaN if that raises an arithmetic error or is complex."""
        try:
            value = self.function(*map(float, arguments))
        except ArithmeticError, ValueError:
            return math.nan
        return math.nan if isinstance(value, complex) else value


def _find_built_in_name(primitive: Primitive) -> str | None:
    """Return the `module:attribute` of `primitive` if it is built in."""
    module = getattr(primitive.function, "__module__", None) or ""
    if not module.startswith("semdeap.primitives."):
        return None
    attributes = vars(sys.modules[module])
    return next((f"{module}:{name}" for name, value in attributes.items() if value is primitive), None)


def _pickle_by_value(primitive: Primitive) -> bytes:
    """Return a pickle of `primitive` that holds the code of any function that cannot be imported by name."""

    class FieldPickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            # A function may refer back to its primitive, for which `__reduce__` would recurse infinitely.
            if isinstance(value, Primitive) and not _find_built_in_name(value):
                return object.__new__, (type(value),), vars(value)
            return super().reducer_override(value)

    buffer = io.BytesIO()
    FieldPickler(buffer).dump(primitive)
    return buffer.getvalue()


@functools.cache
def _create_numpy_function(parameters: str, expression: str) -> Callable[..., Any]:
    """Return `lambda <parameters>: <expression>`. The expression comes from Python code, never from a data file."""
    return eval(f"lambda {parameters}: {expression}", {"np": np, "math": math})


def create_compiled_primitive(name: str, arity: int, **fields: Any) -> Primitive:
    """Return a `Primitive` with `fields`, whose function, inverses and derivative are converted to inlined kernels."""
    for field_name in _FUNCTION_FIELDS:
        if field_name in fields:
            fields[field_name] = create_scalar_kernel(fields[field_name], f"{name}_{field_name}")
    return Primitive(name=name, arity=arity, **fields)
