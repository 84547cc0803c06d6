"""Export of a program to SymPy, and through SymPy to LaTeX."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import sympy
from sympy.utilities.lambdify import implemented_function

from semdeap.latex_escaping import escape_latex
from semdeap.primitives.built_in import BOOLEAN_PRIMITIVES
from semdeap.primitives.primitive import Primitive
from semdeap.programs.program import Program

# SymPy computes powers of exact numbers digit by digit, so larger numbers become floats.
_MAX_EXACT_NUMBER = 100_000
_MIN_EXPONENT_FORM = 1e16  # the magnitude from which `repr` writes a float with an exponent
_PROBE_VALUES = (-1.3, 0.0, 0.37, 1.0, 2.6)  # arguments on which a traced function is verified
_MAX_PROBED_ARITY = 4  # the grid of probe values grows exponentially with the arity


def _trace_primitive(primitive: Primitive) -> Callable[..., Any] | None:
    """Return the SymPy form of a user's `primitive` by calling it on symbols, or None if that fails.

    This works for plain arithmetic. The result is accepted only if it matches the function numerically.
    """
    symbols = sympy.symbols(f"a:{primitive.arity}")
    grid = np.meshgrid(*[_PROBE_VALUES] * min(primitive.arity, _MAX_PROBED_ARITY))
    function = getattr(primitive.function, "py_func", primitive.function)  # unwraps a Numba dispatcher
    try:
        expression = sympy.sympify(function(*symbols))
        with np.errstate(all="ignore"):
            traced_values = sympy.lambdify(symbols, expression)(*grid)
            is_equivalent = np.allclose(traced_values, primitive.on_arrays(*grid), equal_nan=True)
    except Exception:  # a user's function may raise anything on symbolic arguments
        return None
    return sympy.Lambda(symbols, expression) if is_equivalent else None


@functools.lru_cache(maxsize=256)
def _get_sympy_function(primitive: Primitive) -> Callable[..., Any]:
    """Return `primitive` as a function of SymPy expressions, without any protected value at zero."""
    source = primitive.protection.sympy or primitive.sympy
    if source:  # it comes from the primitive's definition in Python code, never from a data file
        return eval(f"lambda {primitive.parameters}: {source}", vars(sympy).copy())
    return _trace_primitive(primitive) or implemented_function(primitive.name, primitive.on_arrays)


def _create_symbol(name: str, *, boolean: bool) -> sympy.Symbol:
    """Return the SymPy symbol `name`, which is real unless `boolean`."""
    return sympy.Symbol(name) if boolean else sympy.Symbol(name, real=True)


def _convert_float(value: float) -> Any:
    """Return `value` as a SymPy float with the fewest digits. Given a large number's `repr`, SymPy would expand it."""
    return sympy.Float(value) if abs(value) >= _MIN_EXPONENT_FORM else sympy.Float(repr(value))


def _convert_number(value: float) -> Any:
    """Return `value` as an exact SymPy number if it is π or a small integer, and otherwise as a float."""
    if value == np.pi:
        return sympy.pi
    if value.is_integer() and abs(value) <= _MAX_EXACT_NUMBER:
        return sympy.Integer(int(value))
    return _convert_float(value)


def _convert_leaf(name: str, names: Mapping[str, str], *, boolean: bool) -> Any:
    """Convert the leaf `name`: an input listed in `names`, a call without arguments, or a constant."""
    if name in names:
        return _create_symbol(names[name], boolean=boolean)
    if name.endswith("()"):
        return sympy.Function(name.removesuffix("()"))()
    if boolean:
        return sympy.true if float(name) else sympy.false
    return _convert_number(float(name))


def _limit_numbers(expression: Any) -> Any:
    """Return `expression` with double-precision floats in place of numbers that are too large to stay exact."""
    replacements = {}
    for number in expression.atoms(sympy.Number):
        magnitude = max(abs(number.p), number.q) if number.is_Rational else abs(float(number))
        if magnitude > _MAX_EXACT_NUMBER:
            replacements[number] = _convert_float(float(number))
    return expression.xreplace(replacements)


def _apply_real_primitive(primitive: Primitive, arguments: list[Any]) -> Any:
    """Return the call of `primitive` on SymPy `arguments`, in a time that does not depend on their magnitude."""
    if all(argument.is_number and argument.is_extended_real for argument in arguments):
        with np.errstate(all="ignore"):
            value = float(primitive.on_arrays(*map(np.float64, arguments)))
        if not abs(value) <= _MAX_EXACT_NUMBER:
            return _convert_float(value)
    return _limit_numbers(sympy.sympify(_get_sympy_function(primitive)(*arguments)))


def to_sympy(
    program: Program, names: Mapping[str, str], primitives: Mapping[str, Primitive], *, boolean: bool
) -> list[Any]:
    """Return a SymPy expression for each output of `program`.

    Args:
        program: The program to convert.
        names: The symbol name of each input, by its name in `program`.
        primitives: The functions that `program` calls, by name.
        boolean: Whether symbols and constants are truth values rather than real numbers.
    """

    def convert_step(name: str, arguments: list[Any]) -> Any:
        if not arguments:
            return _convert_leaf(name, names, boolean=boolean)
        if boolean:
            return _get_sympy_function(primitives[name])(*arguments)
        return _apply_real_primitive(primitives[name], arguments)

    return program.fold(convert_step)


def to_readable_sympy(program: Program, names: Mapping[str, str], primitives: Mapping[str, Primitive]) -> Any:
    """Call `to_sympy`, and return one expression, or a list of them if `program` has several outputs.

    The program is treated as Boolean if all of its functions are built-in logic gates.
    """
    gate_names = {name for name, primitive in primitives.items() if primitive in BOOLEAN_PRIMITIVES.values()}
    function_names = {step.name for step in program.steps if step.arguments}
    is_boolean = bool(function_names) and function_names <= gate_names
    expressions = to_sympy(program, names, primitives, boolean=is_boolean)
    return expressions if len(expressions) > 1 else expressions[0]


def to_latex(program: Program, names: Mapping[str, str], primitives: Mapping[str, Primitive], *, boolean: bool) -> str:
    """Return `program` for a LaTeX math environment, with commas between outputs. See `to_sympy` for the arguments."""
    symbol_names = {}
    for name in names.values():
        is_letter = len(name) == 1 and name.isascii() and name.isalpha()
        symbol_names[_create_symbol(name, boolean=boolean)] = name if is_letter else rf"\text{{{escape_latex(name)}}}"
    formulas = []
    for expression in to_sympy(program, names, primitives, boolean=boolean):
        expression = expression.replace(sympy.ITE, lambda condition, a, b: (condition & a) | (~condition & b))
        formulas.append(sympy.latex(expression, symbol_names=symbol_names, mul_symbol="dot"))
    return r",\quad ".join(formulas)
