"""The built-in primitives by name. To add one, define its `Primitive` in one of the modules imported here."""

from types import ModuleType

from semdeap.primitives import arithmetic, boolean, extended, specialized, transcendental
from semdeap.primitives.primitive import Primitive


def collect_primitives(*modules: ModuleType) -> dict[str, Primitive]:
    """Return the primitives that `modules` define, by name. Primitives that they only import are skipped."""
    return {
        value.name: value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, Primitive) and value.function.__module__ == module.__name__
    }


REAL_PRIMITIVES = collect_primitives(arithmetic, transcendental)
SPECIALIZED_PRIMITIVES = collect_primitives(extended, specialized)  # real, but never matched to a user's function
FORMULA_FUNCTIONS = REAL_PRIMITIVES | collect_primitives(extended)  # available to formula strings and to the solver
BOOLEAN_PRIMITIVES = collect_primitives(boolean)
BUILT_IN_PRIMITIVES = REAL_PRIMITIVES | SPECIALIZED_PRIMITIVES | BOOLEAN_PRIMITIVES
