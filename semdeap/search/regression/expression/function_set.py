"""The primitives that a search may use, and the table through which its kernels access them."""

import math
from collections.abc import Sequence
from typing import Annotated

import numba
import numpy as np

from semdeap.errors import InputError, resolve_name
from semdeap.jit.arrays import Array, Ints
from semdeap.jit.struct import Struct
from semdeap.primitives import arithmetic, transcendental
from semdeap.primitives.built_in import FORMULA_FUNCTIONS
from semdeap.primitives.primitive import Primitive

# A formula represents these primitives without a call: by its sums and terms, and by its factors' exponents.
_STRUCTURAL_PRIMITIVES = (arithmetic.ADD, arithmetic.SUB, arithmetic.MUL, arithmetic.NEG, arithmetic.SQUARE)
_EXPONENT_PRIMITIVES = (arithmetic.DIV, arithmetic.SQRT, arithmetic.POW)
_IMPLICIT_PRIMITIVES = _STRUCTURAL_PRIMITIVES + _EXPONENT_PRIMITIVES
_RESERVED_NAMES = {primitive.name for primitive in _IMPLICIT_PRIMITIVES}  # any exported formula may call these

DEFAULT_PRIMITIVES = (
    *_EXPONENT_PRIMITIVES,
    transcendental.EXP,
    transcendental.LOG,
    transcendental.SIN,
    transcendental.COS,
    transcendental.TANH,
    transcendental.ASIN,
    transcendental.ACOS,
    arithmetic.ABS,
)
_OPERATOR_NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "div", "**": "pow", "^": "pow"}

MAX_ARITY = 4  # arguments of a function; sets the size of the call frame's `argument_rows`
_MAX_PRIMITIVES = 100  # a node stores its symbol in a signed byte
NO_FUNCTION = -9  # differs from every node's symbol

# The cost of a function, in nats, is about the negative logarithm of its frequency in published formulas.
_COMMON_FUNCTION_COSTS = {
    transcendental.EXP: 2.5,
    transcendental.LOG: 4.5,
    transcendental.SIN: 6.0,
    transcendental.COS: 6.0,
}
_RARE_FUNCTION_COST = 7.5  # of the other default functions
_REQUESTED_FUNCTION_COST = 4.5  # of a function outside the default set, which the user evidently expects
_INPUT_BASE_COST = 1.5  # of an input, in addition to the logarithm of the input count
_SAMPLING_TEMPERATURE = 2.5  # nats; mutations draw a function with a weight of exp(-cost / temperature)

FUNCTION_DTYPE = np.dtype(
    [
        ("forward", np.int64),  # address of the compiled function, which each tape sets for its call frame
        ("derivative", np.int64),  # address of its partial derivative
        ("arity", np.int64),
        ("cost", np.float64),
        ("domain_min", np.float64),  # bounds of the last argument, within which the function needs no protection
        ("domain_max", np.float64),
        ("period", np.float64),
    ]
)
FunctionTable = Annotated[Array, numba.from_dtype(FUNCTION_DTYPE)[::1]]


class FormulaGrammar(Struct):
    """The functions and exponents that formulas may contain.

    Attributes:
        functions: One record per symbol.
        sampling_table: The symbols that mutations may insert, each repeated in proportion to its probability.
        allows_division: Whether exponents may be negative.
        allows_roots: Whether exponents may be half-integers.
        allows_real_exponents: Whether exponents may be trainable, and have any value.
        exp, log, sin, cos: The symbol of that function, or `NO_FUNCTION` if the search may not insert it.
        pow: The symbol of the call `pow(a, b)`, which only a formula from the user can contain, or `NO_FUNCTION`.
        input_cost: Cost of one occurrence of an input, in nats.
    """

    functions: FunctionTable
    sampling_table: Ints
    allows_division: bool
    allows_roots: bool
    allows_real_exponents: bool
    exp: int
    log: int
    sin: int
    cos: int
    pow: int
    input_cost: float


def _check_user_primitive(primitive: Primitive) -> None:
    """Raise `InputError` if the name or the arity of `primitive` is invalid."""
    if not primitive.name.isidentifier() or not 1 <= primitive.arity <= MAX_ARITY:
        raise InputError(
            f"primitive '{primitive.name}' of arity {primitive.arity} needs an identifier as its name, "
            f"and 1 to {MAX_ARITY} arguments"
        )


def _check_name_is_unique(primitive: Primitive, primitives: Sequence[Primitive]) -> None:
    """Raise `InputError` if the name of `primitive` is reserved, or occurs twice in `primitives`."""
    is_reserved = primitive.name in _RESERVED_NAMES and FORMULA_FUNCTIONS[primitive.name] is not primitive
    if is_reserved or sum(other.name == primitive.name for other in primitives) > 1:
        raise InputError(f"the primitive name '{primitive.name}' is taken; pass a different name= to Primitive")


def _find_built_in(entry: object) -> Primitive:
    """Return the built-in primitive with the name or operator sign `entry`."""
    if callable(entry):
        raise InputError(f"wrap {getattr(entry, '__name__', entry)} as semdeap.Primitive(function, arity)")
    name = str(entry).strip().lower()
    return FORMULA_FUNCTIONS[
        resolve_name(_OPERATOR_NAMES.get(name, name), FORMULA_FUNCTIONS, "primitive for real data")
    ]


def resolve_primitives(specification: Sequence[str | Primitive] | Primitive | str | None) -> list[Primitive]:
    """Return the primitives that the user's `primitives` argument selects.

    Names, in a sequence or a comma-separated string, replace the default set. `Primitive` objects are added to the
    named set, or to the default set if there are no names. An empty sequence selects no primitive.
    """
    if specification is None:
        return list(DEFAULT_PRIMITIVES)
    if isinstance(specification, str):
        specification = specification.split(",")
    elif isinstance(specification, Primitive):
        specification = [specification]
    user_primitives = [entry for entry in specification if isinstance(entry, Primitive)]
    built_ins = [_find_built_in(entry) for entry in specification if not isinstance(entry, Primitive)]
    if user_primitives and not built_ins:
        built_ins = list(DEFAULT_PRIMITIVES)
    primitives = list(dict.fromkeys([*built_ins, *user_primitives]))
    for primitive in user_primitives:
        _check_user_primitive(primitive)
        _check_name_is_unique(primitive, primitives)
    if len(primitives) > _MAX_PRIMITIVES:
        raise InputError(f"a search may have at most {_MAX_PRIMITIVES} primitives, not {len(primitives)}")
    return primitives


def list_callable_functions(primitives: Sequence[Primitive]) -> list[Primitive]:
    """Return the `primitives` that a formula represents as calls, in the order of their symbols."""
    return [primitive for primitive in primitives if primitive not in _IMPLICIT_PRIMITIVES]


def _get_function_cost(function: Primitive) -> float:
    if function not in DEFAULT_PRIMITIVES:
        return _REQUESTED_FUNCTION_COST
    return _COMMON_FUNCTION_COSTS.get(function, _RARE_FUNCTION_COST)


def _build_function_table(functions: Sequence[Primitive]) -> Array:
    table = np.zeros(len(functions), FUNCTION_DTYPE)
    for record, function in zip(table, functions, strict=True):
        record["arity"] = function.arity
        record["cost"] = _get_function_cost(function)
        record["domain_min"] = function.protection.low
        record["domain_max"] = function.protection.high
        record["period"] = function.period
    return table


def _build_sampling_table(costs: Array) -> Array:
    """Return the indices of `costs`, each repeated in proportion to its sampling weight."""
    repeats = np.ceil(np.exp((_RARE_FUNCTION_COST - costs) / _SAMPLING_TEMPERATURE)).astype(int)
    return np.repeat(np.arange(len(costs), dtype=np.int32), repeats)


class FunctionSet:
    """The primitives of one search.

    Args:
        primitives: The primitives that the search may use.
        input_count: Number of input columns.
        extra_functions: Functions that the user's form or initial formulas call, which mutations do not insert.

    Attributes:
        search_functions: The functions that mutations may insert. They are the first elements of `functions`.
        functions: All functions, indexed by symbol.
        grammar: The same information for kernels.
        callback_errors: The exceptions that a user's function raised while a kernel was calling it.
    """

    def __init__(
        self, primitives: Sequence[Primitive], input_count: int, extra_functions: Sequence[Primitive] = ()
    ) -> None:
        self.search_functions = list_callable_functions(primitives)
        self.functions = list(dict.fromkeys([*self.search_functions, *extra_functions]))
        self.callback_errors: list[BaseException] = []
        table = _build_function_table(self.functions)
        self.grammar = FormulaGrammar(
            functions=table,
            sampling_table=_build_sampling_table(table["cost"][: len(self.search_functions)]),
            allows_division=arithmetic.DIV in primitives,
            allows_roots=arithmetic.SQRT in primitives or arithmetic.POW in primitives,
            allows_real_exponents=arithmetic.POW in primitives,
            exp=self.get_symbol(transcendental.EXP),
            log=self.get_symbol(transcendental.LOG),
            sin=self.get_symbol(transcendental.SIN),
            cos=self.get_symbol(transcendental.COS),
            pow=self.functions.index(arithmetic.POW) if arithmetic.POW in self.functions else NO_FUNCTION,
            input_cost=math.log(input_count) + _INPUT_BASE_COST,
        )

    def get_symbol(self, primitive: Primitive) -> int:
        """Return the symbol of `primitive`, or `NO_FUNCTION` if mutations may not insert it."""
        return self.search_functions.index(primitive) if primitive in self.search_functions else NO_FUNCTION
