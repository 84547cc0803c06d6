"""RDO, the Random Desired Operator (thesis Algorithm 6.2).

RDO selects a random node, backpropagates the target to it, and inserts the library's best match for the result.
"""

import functools
import itertools
import math

import numpy as np

from semdeap.engine.context import get_subtree, replace_subtree, truncate_at_noninvertible
from semdeap.engine.inversion.backpropagation import compute_desired_semantics
from semdeap.engine.inversion.multi_output import (
    compute_joint_desired_semantics,
    count_dependent_outputs,
    replace_shared_node,
)
from semdeap.engine.library.batch_search import (
    QueryBatch,
    add_query,
    get_query_constraints,
    get_query_result,
    run_queries,
)
from semdeap.engine.scoring import get_effective_target
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Array, Floats, Ints, Ints2
from semdeap.jit.kernel import inline, kernel, load_kernels
from semdeap.numerics.rng import draw_index
from semdeap.operators.backpropagation.context_traversal import SINGLE_VALUE
from semdeap.operators.backpropagation.library_search import (
    fill_hole,
    find_replacement,
    get_constraints,
    select_match_or_constant,
)
from semdeap.operators.base import BoundOperator, Operator
from semdeap.operators.node_selection import select_node
from semdeap.operators.shared_settings import LIBRARY_KEYS, NODE_SELECTION_KEYS, Rules


@inline
def _select_invertible_node(workspace: Workspace, rules: Rules, parent: int) -> None:
    """Set `workspace.first` to a random node of `parent`, or to its highest ancestor that is not invertible."""
    select_node(workspace, rules, parent, workspace.first)
    truncate_at_noninvertible(workspace.store, workspace.first)


@kernel
def mutate_towards_target(workspace: Workspace, rules: Rules, parent: int, target: Floats, max_value_count: int) -> int:
    """Return RDO's child of `parent` for `target`, with up to `max_value_count` desired values per case."""
    _select_invertible_node(workspace, rules, parent)
    return fill_hole(workspace, rules, workspace.first, target, max_value_count)


@kernel
def apply_rdo(workspace: Workspace, rules: Rules, parents: Ints, children: Ints) -> None:
    """Apply RDO to each of `parents`, with the objective's effective target."""
    for index, parent in enumerate(parents):
        target = get_effective_target(workspace, parent)
        children[index] = mutate_towards_target(workspace, rules, parent, target, SINGLE_VALUE)


@kernel
def apply_multi_output_rdo(workspace: Workspace, rules: Rules, parents: Ints2, children: Ints2) -> None:
    """Apply RDO to a random output of each of `parents`, of shape (programs, outputs).

    An inner function node on which several outputs depend is replaced in all of them. `children` must be initialized
    to a copy of `parents`.
    """
    store = workspace.store
    context = workspace.first
    for index in range(len(parents)):
        roots = parents[index]
        output = draw_index(workspace.random, len(roots))
        workspace.objective.active_output = output
        select_node(workspace, rules, roots[output], context)
        node = get_subtree(context)
        is_inner_node = context.hole_depth > 0 and store.nodes[node].depth > 1
        if is_inner_node and count_dependent_outputs(store, roots, node) > 1:
            desired = compute_joint_desired_semantics(workspace, roots, node)
            replacement, _ = find_replacement(workspace, rules, context, desired, math.inf)
            replace_shared_node(store, roots, node, replacement, rules.max_depth, children[index])
        else:
            target = get_effective_target(workspace, roots[output])
            truncate_at_noninvertible(store, context)
            children[index, output] = fill_hole(workspace, rules, context, target, SINGLE_VALUE)


@kernel
def _add_queries(workspace: Workspace, rules: Rules, batch: QueryBatch, parents: Ints) -> None:
    """Add to `batch` the desired semantics of a random node of each of `parents` (lines 2 to 4 of Algorithm 6.2)."""
    store = workspace.store
    context = workspace.first
    for index, parent in enumerate(parents):
        _select_invertible_node(workspace, rules, parent)
        target = get_effective_target(workspace, parent)
        desired = compute_desired_semantics(store, context, target, workspace.desired, SINGLE_VALUE)
        add_query(workspace.library, store, batch, index, desired, get_constraints(store, rules, context))


@kernel
def _insert_query_results(workspace: Workspace, rules: Rules, batch: QueryBatch, parents: Ints, children: Ints) -> None:
    """Insert the results of `batch` into `parents` (line 6 of Algorithm 6.2).

    The random state must equal that of the call to `_add_queries`, so that the same nodes are selected.
    """
    for index, parent in enumerate(parents):
        _select_invertible_node(workspace, rules, parent)
        constraints = get_query_constraints(batch, index)
        desired = batch.desired[index : index + 1]
        match = get_query_result(batch, index)
        replacement, _ = select_match_or_constant(workspace, rules, constraints, desired, match, math.inf)
        children[index] = replace_subtree(workspace.store, workspace.first, replacement, rules.max_depth)


class _BatchedRDOOperator(BoundOperator):
    """RDO that runs the library searches of many parents in batches, one batch for each of the engine's threads.

    A batch reads each library block once for all its queries. The children equal those of `apply_rdo`.
    """

    @functools.cached_property
    def _batches(self) -> list[QueryBatch]:
        """One batch for each thread, or none unless the search is exact, real-valued, unweighted and unscaled."""
        engine = self.engine
        rules = self.rules
        if engine.domain.is_boolean or engine.objective.is_weighted or rules.library_scaled or rules.library_candidates:
            return []
        return [QueryBatch.create(engine.domain) for _ in range(engine.thread_count)]

    def compile_kernels(self) -> None:
        """Compile the kernels of the batched search if it applies, and otherwise `apply_rdo`."""
        if self._batches:
            load_kernels(_add_queries, run_queries, _insert_query_results)
        else:
            super().compile_kernels()

    def __call__(self, parents: Array) -> Array:
        """Return the root of one child for each root in `parents`."""
        if len(parents) <= 1 or not self._batches:
            return super().__call__(parents)
        thread_count = len(self._batches)
        batch_capacity = len(self._batches[0].desired)
        chunk_count = thread_count * math.ceil(len(parents) / (thread_count * batch_capacity))
        boundaries = [len(parents) * index // chunk_count for index in range(chunk_count + 1)]
        chunks = [slice(start, stop) for start, stop in itertools.pairwise(boundaries)]
        children = np.empty_like(parents)
        for parallel_chunks in itertools.batched(chunks, thread_count, strict=True):
            self._mutate_chunks(parallel_chunks, parents, children)
        return children

    def _mutate_chunks(self, chunks: tuple[slice, ...], parents: Array, children: Array) -> None:
        """Fill the slices `chunks` of `children`, running the searches of one chunk on each thread."""
        engine = self.engine
        workspace = engine.workspace
        library = workspace.library
        assignments = list(zip(self._batches, chunks, strict=True))
        random_state = workspace.random.state
        for batch, chunk in assignments:
            engine.call_kernel(_add_queries, workspace, self.rules, batch, parents[chunk])
        calls = [(library, engine.store, batch, chunk.stop - chunk.start) for batch, chunk in assignments]
        engine.call_kernel_batch(run_queries, calls, library.nodes[: library.entry_count])
        workspace.random.state = random_state
        for batch, chunk in assignments:
            engine.call_kernel(_insert_query_results, workspace, self.rules, batch, parents[chunk], children[chunk])


RDO = Operator(
    kernel=apply_rdo,
    parent_count=1,
    summary="inserts the library's best match at a random node",
    rule_keys=NODE_SELECTION_KEYS + LIBRARY_KEYS,
    required_roles=("inverse",),
    uses_library=True,
    uses_target=True,
    multi_output_kernel=apply_multi_output_rdo,
    bound_class=_BatchedRDOOperator,
)
