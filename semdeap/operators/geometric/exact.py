"""SGX and SGM, the exact geometric operators (Moraglio, Krawiec and Johnson, 2012; review §4.2).

A child contains its entire parents, so no depth limit applies. It references them rather than copying them, so each
child adds only a few nodes to the store.
"""

from typing import Annotated, NamedTuple

from semdeap.engine.node_store import NOTHING, add_function_node, add_literal_node, get_node_type, get_outputs
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Ints
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import draw_index
from semdeap.operators.base import Operator
from semdeap.operators.initialization import grow_subtree
from semdeap.operators.shared_settings import GROW_KEYS, Rules
from semdeap.semantic_vector import has_nan
from semdeap.settings_schema import Key

_MAX_GROW_ATTEMPTS = 20  # draws in search of a random tree without NaN outputs
_GROW_DEPTH_OVERRIDE = {"grow.min_depth": 3, "grow.max_depth": 3}


class SGMOptions(NamedTuple):
    """The options of SGM."""

    step: Annotated[float, Key("step", "maximum change of an output", 0, 1e15)] = 0.1


@kernel
def grow_defined_tree(workspace: Workspace, rules: Rules) -> int:
    """Return a random tree without NaN outputs, or the constant 0 if `_MAX_GROW_ATTEMPTS` draws find none."""
    store = workspace.store
    for _ in range(_MAX_GROW_ATTEMPTS):
        tree = grow_subtree(workspace, rules, store.grammar.root_type)
        if store.domain.is_boolean or not has_nan(store.domain, get_outputs(store, tree)):
            return tree
    return add_literal_node(store, 0.0)


@kernel
def _grow_weight_tree(workspace: Workspace, rules: Rules) -> int:
    """Return a random tree with outputs in [0, 1]. For real outputs it is `1 / (1 + exp(t))` for a random tree `t`."""
    store = workspace.store
    symbols = store.grammar.arithmetic
    tree = grow_defined_tree(workspace, rules)
    if symbols.is_logical:
        return tree
    one = add_literal_node(store, 1.0)
    exponential = add_function_node(store, symbols.exp, tree, NOTHING)
    denominator = add_function_node(store, symbols.add, one, exponential)
    return add_function_node(store, symbols.div, one, denominator)


@kernel
def apply_sgx(workspace: Workspace, rules: Rules, parents: Ints, children: Ints) -> None:
    """Apply semantic geometric crossover, `r·p1 + (1 − r)·p2` for a random tree `r`.

    For Boolean outputs this is `(r and p1) or (not r and p2)`. The second child exchanges the parents.
    """
    store = workspace.store
    symbols = store.grammar.arithmetic
    for index in range(0, len(parents), 2):
        weight = _grow_weight_tree(workspace, rules)
        if symbols.is_logical:
            complement = add_function_node(store, symbols.negate, weight, NOTHING)
        else:
            complement = add_function_node(store, symbols.sub, add_literal_node(store, 1.0), weight)
        for child_index, mate_index in ((index, index + 1), (index + 1, index)):
            parent_term = add_function_node(store, symbols.mul, weight, parents[child_index])
            mate_term = add_function_node(store, symbols.mul, complement, parents[mate_index])
            children[child_index] = add_function_node(store, symbols.add, parent_term, mate_term)


@kernel
def _build_random_minterm(workspace: Workspace, rules: Rules) -> int:
    """Return a tree that is true for one random combination of the Boolean inputs.

    If no input is Boolean, return a random tree.
    """
    store = workspace.store
    grammar = store.grammar
    minterm = NOTHING
    for input_node in range(1, grammar.input_count + 1):
        if get_node_type(store, input_node) != grammar.root_type:
            continue
        literal = input_node
        if draw_index(workspace.random, 2) == 1:
            literal = add_function_node(store, grammar.arithmetic.negate, input_node, NOTHING)
        minterm = literal if minterm == NOTHING else add_function_node(store, grammar.arithmetic.mul, minterm, literal)
    if minterm == NOTHING:
        return _grow_weight_tree(workspace, rules)
    return minterm


@inline
def _force_random_minterm(workspace: Workspace, rules: Rules, parent: int) -> int:
    """Return `parent or m`, or with equal probability `parent and not m`, for a random minterm `m`."""
    store = workspace.store
    symbols = store.grammar.arithmetic
    forced_value = draw_index(workspace.random, 2)
    minterm = _build_random_minterm(workspace, rules)
    if forced_value == 1:
        return add_function_node(store, symbols.add, parent, minterm)
    complement = add_function_node(store, symbols.negate, minterm, NOTHING)
    return add_function_node(store, symbols.mul, parent, complement)


@inline
def _add_random_step(workspace: Workspace, rules: Rules, step: float, parent: int) -> int:
    """Return `parent + step·(r1 − r2)` for random trees `r1` and `r2` with outputs in [0, 1]."""
    store = workspace.store
    symbols = store.grammar.arithmetic
    minuend = _grow_weight_tree(workspace, rules)
    subtrahend = _grow_weight_tree(workspace, rules)
    difference = add_function_node(store, symbols.sub, minuend, subtrahend)
    perturbation = add_function_node(store, symbols.mul, add_literal_node(store, step), difference)
    return add_function_node(store, symbols.add, parent, perturbation)


@kernel
def apply_sgm(workspace: Workspace, rules: Rules, options: SGMOptions, parents: Ints, children: Ints) -> None:
    """Apply semantic geometric mutation: a bounded step for real outputs, or one forced minterm for Boolean outputs."""
    for index, parent in enumerate(parents):
        if workspace.store.grammar.arithmetic.is_logical:
            children[index] = _force_random_minterm(workspace, rules, parent)
        else:
            children[index] = _add_random_step(workspace, rules, options.step, parent)


SGX = Operator(
    kernel=apply_sgx,
    parent_count=2,
    summary="exact geometric crossover: a child between its parents",
    rule_keys=GROW_KEYS,
    rule_overrides=_GROW_DEPTH_OVERRIDE,
)
SGM = Operator(
    kernel=apply_sgm,
    parent_count=1,
    summary="geometric mutation: a small step from the parent",
    rule_keys=GROW_KEYS,
    default_options=SGMOptions(),
    rule_overrides=_GROW_DEPTH_OVERRIDE,
    real_only_keys=(*GROW_KEYS, "step"),
)
