"""The solver for truth tables, and the tests that decide whether it applies to a table."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from semdeap.errors import resolve_name
from semdeap.jit.arrays import Array
from semdeap.primitives.built_in import BOOLEAN_PRIMITIVES
from semdeap.primitives.primitive import Primitive
from semdeap.problems.arrays import is_binary
from semdeap.programs.program import Program
from semdeap.search.boolean.minimization import fit_truth_table
from semdeap.search.interface import Budget, BudgetTracker
from semdeap.tables.dont_care import MAX_TRUTH_TABLE_INPUTS, find_contradiction

DEFAULT_GATES = ("and_", "or_", "not_", "xor", "if_")

_GATE_ALIASES = {name.rstrip("_"): name for name in BOOLEAN_PRIMITIVES}  # such as "and" for "and_"
_SAMPLE_BUDGET_DIVISOR = 4  # a sparse sample of labels is tested as a truth table with 1/4 of the budget
_MAX_DESCRIPTION_RATIO = 0.8  # of the formula's description length to that of the labels

PrimitiveSpec = Sequence[str | Primitive] | str | None


def _parse_primitive_names(primitives: PrimitiveSpec) -> list[str]:
    """Return the canonical lower-case names in `primitives`, a sequence or a comma-separated string."""
    if isinstance(primitives, str):
        primitives = primitives.split(",")
    if not isinstance(primitives, Sequence):
        return []
    names = [str(primitive).strip().lower() for primitive in primitives]
    return [_GATE_ALIASES.get(name, name) for name in names]


def has_boolean_primitive(primitives: PrimitiveSpec) -> bool:
    """Return whether any of a user's `primitives` is a built-in Boolean primitive."""
    return any(name in BOOLEAN_PRIMITIVES for name in _parse_primitive_names(primitives))


def is_truth_table(X: Array, y: Array) -> bool:
    """Return whether `X` and `y` contain only 0 and 1, within the input limit and without contradictory rows."""
    return X.shape[1] <= MAX_TRUTH_TABLE_INPUTS and is_binary(X, y) and find_contradiction(X, y) is None


def is_dense_table(X: Array) -> bool:
    """Return whether `X` lists at least half of all input combinations, as a specification does."""
    return 2 * len(np.unique(X, axis=0)) >= 2 ** X.shape[1]


def _has_shorter_description(program: Program, X: Array, y: Array) -> bool:
    """Return whether `program` has a clearly shorter description, in nats, than the labels `y` of the rows `X`."""
    label_entropy = special.entr([y.mean(), 1 - y.mean()]).sum()
    label_description_length = len(np.unique(X, axis=0)) * label_entropy
    formula_description_length = program.size * math.log(X.shape[1] + len(DEFAULT_GATES))
    return formula_description_length <= _MAX_DESCRIPTION_RATIO * label_description_length


class TruthTableSearch:
    """Finds an exact formula for a truth table without contradictory rows, and minimizes it within the budget.

    Args:
        primitives: The gates that formulas may use. The default is `DEFAULT_GATES`.
    """

    def __init__(self, primitives: PrimitiveSpec = None) -> None:
        names = _parse_primitive_names(primitives)
        gates = [resolve_name(name, BOOLEAN_PRIMITIVES, "primitive for a truth table") for name in names]
        self.gates = list(dict.fromkeys(gates or DEFAULT_GATES))

    def find_programs(self, X: Array, y: Array, budget: Budget, seed: int) -> list[Program]:
        """Return a formula in the inputs `X` for each column of `y`, dividing `budget` among the columns."""
        targets = np.array(y.reshape(len(y), -1).T, float)
        programs = []
        for index, target in enumerate(targets):
            tracker = BudgetTracker(budget.get_subbudget(index, len(targets)))
            programs.append(fit_truth_table(X, target, self.gates, tracker, seed))
        return programs

    def find_programs_for_labels(self, X: Array, y: Array, budget: Budget, seed: int) -> list[Program] | None:
        """Return the result of `find_programs`, or None if `y` should be fitted as noisy class labels instead.

        That is so if the data are not a truth table, or are a sparse sample that the formula does not compress.
        """
        if not is_truth_table(X, y):
            return None
        has_several_outputs = y.size > len(y)
        if is_dense_table(X) or has_several_outputs:
            return self.find_programs(X, y, budget, seed)
        (program,) = self.find_programs(X, y, budget.get_subbudget(0, _SAMPLE_BUDGET_DIVISOR), seed)
        return [program] if _has_shorter_description(program, X, y) else None
