"""GDO, the Gate Desired Operator: RDO for circuits, with a replacement built from the circuit's existing signals.

At a random gate or output, the *site*, GDO searches for a function of two signals that is nearer to the desired
semantics, or equally near with no more gates. This is resubstitution (Mishchenko and Brayton, 2006). If no function is
nearer, it may correct some wrong cases with a product term instead.
"""

import math
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from semdeap.engine.engine import Engine
from semdeap.engine.garbage_collection import mark_reachable
from semdeap.engine.inversion.desired_semantics import compute_distance, init_desired_semantics
from semdeap.engine.inversion.multi_output import compute_joint_desired_semantics, replace_shared_node
from semdeap.engine.node_store import NOTHING, get_outputs
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Array, Floats2, Ints, Ints2
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import draw_index, draw_integer, uniform
from semdeap.operators.base import BoundOperator, Operator, OperatorConfig
from semdeap.operators.resubstitution.gate_synthesis import FIRST_ARGUMENT, GateSynthesisTable, build_function
from semdeap.operators.resubstitution.pair_search import PairCandidate, find_best_pair
from semdeap.operators.resubstitution.product_terms import patch_with_product_term
from semdeap.operators.resubstitution.signals import list_signals
from semdeap.operators.shared_settings import DEPTH_KEYS, Rules
from semdeap.settings_schema import Key, get_key_fields

_OUTPUT_SITE_PROBABILITY = 0.1  # of redirecting one output rather than replacing a gate
_MAX_DESCENT_LEVELS = 3  # how far below the site a nearby signal is drawn


class GDOOptions(NamedTuple):
    """The options of GDO."""

    tries: Annotated[int, Key("tries", "signals that are each paired with all others", 1, 10**4)] = 8
    patch_probability: Annotated[float, Key("mending", "probability of a product term if no pair helps", 0, 1)] = 0.1


@kernel
def _draw_gate(workspace: Workspace, roots: Ints) -> int:
    """Draw uniformly a gate of the circuit `roots`, or return NOTHING if it has none."""
    store = workspace.store
    mark_reachable(store, roots)
    gates = store.traversal_stack
    gate_count = 0
    for node in range(store.grammar.terminal_count + 1, store.node_count):
        gates[gate_count] = node
        gate_count += store.is_reachable[node]  # branchless: keep the node if it is reachable
    if gate_count == 0:
        return NOTHING
    return gates[draw_index(workspace.random, gate_count)]


@inline
def _draw_first_signal(workspace: Workspace, site: int, signal_nodes: Ints, attempt: int) -> int:
    """Return the first signal of the pairs in `attempt`.

    Attempt 0 uses the site, and odd attempts any signal. The others use a near descendant of the site, where most
    useful signals are.
    """
    if attempt == 0:
        return site
    if attempt % 2 == 1:
        return signal_nodes[draw_index(workspace.random, len(signal_nodes))]
    store = workspace.store
    node = site
    for _ in range(draw_integer(workspace.random, 1, _MAX_DESCENT_LEVELS)):
        arity = store.grammar.symbols[store.nodes[node].symbol].arity
        if arity > 0:
            node = store.children[node, draw_index(workspace.random, arity)]
    return node


@kernel
def _build_replacement(
    workspace: Workspace,
    table: GateSynthesisTable,
    options: GDOOptions,
    roots: Ints,
    site: int,
    desired: Floats2,
    replace_all_uses: bool,
) -> int:
    """Return a node that matches `desired` at least as well as `site` does in the circuit `roots`, or NOTHING.

    Args:
        replace_all_uses: Whether the site is replaced wherever it occurs, rather than as one output.
    """
    store = workspace.store
    signals = list_signals(store, roots, site, replace_all_uses)
    site_error_count = compute_distance(store.domain, desired, get_outputs(store, site), math.inf)
    # The additional gate admits candidates of the same size, and keeps the unchanged site from winning a tie.
    signals.costs[site] += 1
    best = PairCandidate(site_error_count, signals.costs[site], FIRST_ARGUMENT, NOTHING, NOTHING)
    for attempt in range(options.tries):
        first = _draw_first_signal(workspace, site, signals.nodes, attempt)
        best = find_best_pair(workspace, table, desired, signals, first, best)
    is_local_minimum = site_error_count > 0 and best.error_count == site_error_count
    if is_local_minimum and uniform(workspace.random) < options.patch_probability:
        return patch_with_product_term(workspace, table, desired, signals, site)
    return build_function(store, table, best.function, best.first, best.second)


@kernel
def apply_gdo(
    workspace: Workspace, rules: Rules, options: GDOOptions, table: GateSynthesisTable, parents: Ints2, children: Ints2
) -> None:
    """Replace one gate or one output of each of `parents`, of shape (programs, outputs).

    `children` must be initialized to a copy of `parents`.
    """
    store = workspace.store
    for index in range(len(parents)):
        roots = parents[index]
        gate = _draw_gate(workspace, roots)
        if gate != NOTHING and uniform(workspace.random) >= _OUTPUT_SITE_PROBABILITY:
            desired = compute_joint_desired_semantics(workspace, roots, gate)
            replacement = _build_replacement(workspace, table, options, roots, gate, desired, True)
            replace_shared_node(store, roots, gate, replacement, rules.max_depth, children[index])
        else:
            output = draw_index(workspace.random, len(roots))
            target = workspace.objective.targets[output]
            desired = init_desired_semantics(store.domain, target, workspace.gdo_output_desired)
            replacement = _build_replacement(workspace, table, options, roots, roots[output], desired, False)
            is_valid = replacement != NOTHING and store.nodes[replacement].depth <= rules.max_depth
            children[index, output] = replacement if is_valid else roots[output]


class _GDOOperator(BoundOperator):
    """GDO with the synthesis table of the engine's primitive set. It copies a parent that is not Boolean."""

    def __init__(self, engine: Engine, configuration: OperatorConfig, kernel: Callable[..., Any] | None = None) -> None:
        super().__init__(engine, configuration, kernel)
        self._table = GateSynthesisTable.from_engine(engine) if engine.domain.is_boolean else None

    def run_kernel(self, kernel: Any, parents: Array, children: Array) -> None:
        """Fill `children` from `parents`, of shape (programs,) or (programs, outputs). `kernel` is ignored."""
        children[:] = parents
        if self._table is None or len(parents) == 0:
            return
        shape = (len(parents), -1)
        arguments = (self.rules, self.options, self._table, parents.reshape(shape), children.reshape(shape))
        self.engine.call_kernel(apply_gdo, self.engine.workspace, *arguments)


GDO = Operator(
    kernel=None,  # so that a real-valued run does not compile `apply_gdo`
    parent_count=1,
    summary="rebuilds a gate from the circuit's existing signals",
    rule_keys=DEPTH_KEYS,
    default_options=GDOOptions(),
    uses_target=True,
    multi_output_kernel=apply_gdo,
    bound_class=_GDOOperator,
    boolean_only_keys=(*DEPTH_KEYS, *get_key_fields(GDOOptions)),
)
