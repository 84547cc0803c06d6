"""The operator that study.yaml compares with baselines."""

import math

from semdeap import kernels
from semdeap.kernels import Ints, Rules, Workspace


@kernels.operator(library=True)
def best_of_rdo(workspace: Workspace, rules: Rules, parents: Ints, children: Ints, tries: int = 2) -> int:
    """Apply RDO at `tries` random nodes of every parent, and keep the child with the lowest error."""
    store = workspace.store
    context = workspace.first
    for index, parent in enumerate(parents):
        best_error = math.inf
        for _ in range(tries):
            kernels.pick(workspace, rules, parent, context)
            kernels.stop_at_opaque(store, context)
            target = kernels.target_for(workspace, parent)
            desired = kernels.desired_semantics(store, context, target, workspace.desired, 1)
            subtree, _distance = kernels.search_library(workspace, rules, context, desired, math.inf)
            child = kernels.replace(store, context, subtree, rules.max_depth)
            error = kernels.error_of(workspace, child)
            if error < best_error:
                children[index] = child
                best_error = error
    return (tries - 1) * len(parents)  # the number of evaluations in addition to those of the children
