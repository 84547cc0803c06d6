"""The public API for compiled operators, which run as fast as the built-in ones. See docs/plugins.md."""

from semdeap.engine.node_store import NOTHING
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats, Ints
from semdeap.jit.kernel import kernel
from semdeap.numerics.rng import uniform
from semdeap.operators.shared_settings import Rules
from semdeap.operators.user_kernels.checked_calls import (
    below,
    both_outputs,
    combine,
    desired_semantics,
    error_of,
    grow,
    hole_type,
    literal,
    outputs,
    pick,
    pick_pair,
    replace,
    search_library,
    stop_at_opaque,
    subtree,
    target_for,
)
from semdeap.operators.user_kernels.user_operator import operator

__all__ = [
    "NOTHING",
    "Floats",
    "Ints",
    "Rules",
    "Workspace",
    "below",
    "both_outputs",
    "combine",
    "desired_semantics",
    "error_of",
    "grow",
    "hole_type",
    "kernel",
    "literal",
    "operator",
    "outputs",
    "pick",
    "pick_pair",
    "replace",
    "search_library",
    "stop_at_opaque",
    "subtree",
    "target_for",
    "uniform",
]
