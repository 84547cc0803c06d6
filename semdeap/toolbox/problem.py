"""The problem that a script defines by calling `semdeap.register`."""

from typing import Any, NamedTuple

from deap import gp

from semdeap.engine.engine import Engine
from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.objectives.objective import ObjectiveConfig
from semdeap.operators.base import Operator
from semdeap.problems.arrays import is_binary, select_columns, validate_cases

_HELPER_PREFIX = "semdeap_"  # for functions that operators add to the primitive set; avoids the user's names


def validate_pset_cases(pset: gp.PrimitiveSetTyped, X: Any, y: Any) -> tuple[Array, Array]:
    """Return `X` with shape (cases, arguments) and `y` with shape (cases,), validated against the signature of `pset`.

    Raises:
        InputError: If the shapes do not match, or a column's values do not have the type that `pset` declares.
    """
    if X is None:
        raise InputError("X is None; pass the inputs, with one row for each fitness case")
    if y is None:
        raise InputError("y is None; pass the target, with one value for each row of X")
    inputs, target = validate_cases(select_columns(X, pset.arguments), y)
    if target.ndim > 1:
        raise InputError("y must be one column, since a tree has one output; register one toolbox per output")
    if inputs.shape[1] != len(pset.arguments):
        raise InputError(f"X has {inputs.shape[1]} columns, but the primitive set has {len(pset.arguments)} arguments")
    _validate_column_type("y", pset.ret, target)
    for name, values in zip(pset.arguments, inputs.T, strict=True):
        _validate_column_type(name, pset.mapping[name].ret, values)  # `pset.ins` may be an exhausted iterator
    return inputs, target


def _validate_column_type(name: str, declared_type: type, values: Array) -> None:
    """Raise `InputError` if `declared_type` is bool or int and cannot represent the `values` of column `name`."""
    if (declared_type is bool and not is_binary(values)) or (declared_type is int and (values % 1).any()):
        raise InputError(
            f"the primitive set declares {name} with type {declared_type.__name__}, but it has values of another type"
        )


class Registration(NamedTuple):
    """The validated arguments of `semdeap.register`.

    Attributes:
        pset: The primitive set.
        inputs: The fitness cases, with shape (cases, arguments).
        target: The target value of each case.
        bit_type: The type in which primitives receive 0 and 1, if the data has no other values.
        memory_mb: The limit on cached outputs, in megabytes.
        objective_config: The definition of the error.
        user_operators: The user's compiled operators, by name.
    """

    pset: gp.PrimitiveSetTyped
    inputs: Array
    target: Array
    bit_type: type
    memory_mb: float
    objective_config: ObjectiveConfig
    user_operators: dict[str, Operator]

    def create_engine(self) -> Engine:
        """Return a new engine for this primitive set, data and objective."""
        bit_type = self.bit_type if is_binary(self.inputs, self.target) else None
        symbol_table = SymbolTable(self.pset, bit_type, len(self.target), _HELPER_PREFIX)
        if symbol_table.has_only_truth_values and not symbol_table.is_boolean:
            raise InputError("every primitive returns a truth value, but X or y holds numbers other than 0 and 1")
        engine = Engine(symbol_table, self.inputs, self.target, self.objective_config, self.memory_mb)
        if engine.objective.is_multiclass:
            raise InputError("y has more than two labels, but a tree has one output; use a sweep or semdeap.run")
        return engine
