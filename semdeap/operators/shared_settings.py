"""The settings that several operators share: the depth limit, node selection, Grow and the library search."""

from typing import Annotated, NamedTuple

from semdeap.errors import InputError
from semdeap.settings_schema import Key, get_key_fields

_PROBABILITY_TOLERANCE = 1e-9  # rounding error allowed in a sum of probabilities

_MAX_DEPTH = Key("max_depth", "a deeper child is replaced by its parent; a leaf has depth 1", 1, 10**6)
_EQUAL_DEPTH = Key("nodes.equal_depth", "select a level, then a node on it, instead of Koza's method")
_TERMINAL_PROBABILITY = Key("nodes.terminals", "probability that Koza's method selects a leaf", 0, 1)
_ROOT_PROBABILITY = Key("nodes.root", "probability that Koza's method selects the root", 0, 1)
_ANY_NODE_PROBABILITY = Key("nodes.any", "probability of selecting among all nodes; the rest is for functions", 0, 1)
_GROW_MIN = Key("grow.min_depth", "minimum depth limit of a random subtree", 1, 17)
_GROW_MAX = Key("grow.max_depth", "maximum depth limit of a random subtree", 1, 17)
_LIBRARY_FIT = Key("library.fit", "search only the subtrees that fit the depth limit")
_LIBRARY_CONSTANTS = Key("library.constants", "the best real constant competes with the library")
_LIBRARY_CANDIDATES = Key("library.candidates", "candidates of the approximate search; 0 is exact", 0, 10**9)
_LIBRARY_SCALED = Key("library.scaled", "match subtrees up to a scale and an offset")


class Rules(NamedTuple):
    """The settings that any operator may read, with the thesis's defaults.

    Each can be set for all operators or for one. The `Key` of each field documents it.
    """

    max_depth: Annotated[int, _MAX_DEPTH] = 15
    equal_depth: Annotated[bool, _EQUAL_DEPTH] = False
    terminal_probability: Annotated[float, _TERMINAL_PROBABILITY] = 0.1
    root_probability: Annotated[float, _ROOT_PROBABILITY] = 0.0
    any_node_probability: Annotated[float, _ANY_NODE_PROBABILITY] = 0.0
    grow_min: Annotated[int, _GROW_MIN] = 5
    grow_max: Annotated[int, _GROW_MAX] = 5
    library_fit: Annotated[bool, _LIBRARY_FIT] = False
    library_constants: Annotated[bool, _LIBRARY_CONSTANTS] = False
    library_candidates: Annotated[int, _LIBRARY_CANDIDATES] = 0
    library_scaled: Annotated[bool, _LIBRARY_SCALED] = False

    def validate(self) -> None:
        """Raise `InputError` if the values contradict each other."""
        total_probability = self.terminal_probability + self.root_probability + self.any_node_probability
        if total_probability > 1 + _PROBABILITY_TOLERANCE:
            raise InputError(
                f"nodes.terminals, nodes.root and nodes.any add up to more than 1 ({total_probability:.10g})"
            )
        if self.grow_min > self.grow_max:
            raise InputError(f"grow.min_depth ({self.grow_min}) is above grow.max_depth ({self.grow_max})")
        if self.library_scaled and self.library_candidates:
            raise InputError(
                "library.scaled compares every subtree, so it cannot be combined with "
                f"library.candidates ({self.library_candidates})"
            )


RULE_FIELDS = get_key_fields(Rules)

# Groups of keys, for `Operator.rule_keys`.
DEPTH_KEYS = ("max_depth",)
KOZA_SELECTION_KEYS = ("nodes.terminals", "nodes.root", "nodes.any")
NODE_SELECTION_KEYS = (*DEPTH_KEYS, "nodes.equal_depth", *KOZA_SELECTION_KEYS)
GROW_KEYS = ("grow.min_depth", "grow.max_depth")
LIBRARY_KEYS = (*DEPTH_KEYS, "library.fit", "library.constants", "library.candidates", "library.scaled")

EQUAL_DEPTH_OVERRIDE = {"nodes.equal_depth": True}  # the node selection of the review's operators
