"""The signals of a circuit from which a replacement for one node, the *site*, can be built."""

from typing import NamedTuple

import numpy as np

from semdeap.engine.garbage_collection import mark_reachable
from semdeap.engine.node_store import NOTHING, NodeStore
from semdeap.jit.arrays import Floats, Ints
from semdeap.jit.kernel import inline, kernel

# States of a node in `NodeStore.is_reachable`. `mark_reachable` sets the first two.
_UNREACHABLE = 0
_EXCLUSIVE_TO_SITE = 1  # reachable only through the site, so replacing the site frees it
_RETAINED = 2  # reachable without passing through the site
_DEPENDS_ON_SITE = 3  # in the site's transitive fanout, so using it would create a cycle


class Signals(NamedTuple):
    """The candidate inputs of a replacement, which logic synthesis calls divisors.

    Attributes:
        nodes: The terminals, and the circuit's gates that do not depend on the site.
        costs: By node, the number of gates that using the node keeps in the circuit, and that replacing the site
            would otherwise free. In a single tree, where no gate is shared, it is the node's whole gate count.
    """

    nodes: Ints
    costs: Floats


@inline
def _mark_retained_nodes(store: NodeStore, roots: Ints, site: int, replace_all_uses: bool) -> None:
    """Mark each node of the circuit `roots` as `_RETAINED` or `_EXCLUSIVE_TO_SITE`."""
    mark_reachable(store, roots)
    states = store.is_reachable
    for root in roots:
        if root != site:
            states[root] = _RETAINED
    for node in range(store.node_count - 1, store.grammar.terminal_count, -1):  # parents precede their children
        if states[node] == _RETAINED and not (replace_all_uses and node == site):
            for child in store.children[node]:
                states[child] = _RETAINED
    if replace_all_uses:
        states[site] = _EXCLUSIVE_TO_SITE


@kernel
def list_signals(store: NodeStore, roots: Ints, site: int, replace_all_uses: bool) -> Signals:
    """Return the signals of the circuit `roots` that a replacement for `site` may use.

    Args:
        replace_all_uses: Whether the site is replaced wherever it occurs. Otherwise only one output is redirected, and
            the gates that depend on the site remain available.
    """
    _mark_retained_nodes(store, roots, site, replace_all_uses)
    states = store.is_reachable
    nodes = np.empty(store.node_count, np.int32)
    costs = np.empty(store.node_count)
    costs[NOTHING] = 0.0
    signal_count = 0
    for node in range(1, store.node_count):
        is_gate = node > store.grammar.terminal_count
        if is_gate and states[node] == _UNREACHABLE:
            continue
        cost = 1.0 if is_gate else 0.0
        depends_on_site = False
        for child in store.children[node]:
            depends_on_site |= replace_all_uses and (child == site or states[child] == _DEPENDS_ON_SITE)
            cost += costs[child]
        costs[node] = cost * (states[node] == _EXCLUSIVE_TO_SITE or len(roots) == 1)
        if depends_on_site:
            states[node] = _DEPENDS_ON_SITE
        else:
            nodes[signal_count] = node
            signal_count += 1
    return Signals(nodes[:signal_count], costs)
