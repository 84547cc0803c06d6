"""Application of one variation operator to a batch of parents, which may have several outputs."""

import numpy as np

from semdeap.config.setup import SetupOperator
from semdeap.engine.scoring import compute_tree_error
from semdeap.jit.arrays import Array, Ints, allocate_ints
from semdeap.jit.kernel import kernel
from semdeap.numerics.rng import RandomState, draw_index
from semdeap.operators.base import BoundOperator
from semdeap.search.gp.adapters import PluginOperator
from semdeap.search.gp.population import Population


@kernel
def _draw_outputs(rng: RandomState, output_count: int, arity: int, output_indices: Ints) -> None:
    """Fill `output_indices` with a random output per parent, equal within each group of `arity` mates."""
    for start in range(0, len(output_indices), arity):
        output_indices[start : start + arity] = draw_index(rng, output_count)


def _vary_output(operator: BoundOperator, parents: Population, indices: Array | slice, output: int) -> Array:
    """Apply `operator` to the tree of `output` in the `parents` at `indices`, and return the new roots."""
    roots = parents.programs[indices, output]
    if not isinstance(operator, PluginOperator):
        return operator(roots)
    assert parents.attributes is not None
    engine = operator.engine
    errors = parents.errors[indices]
    if parents.programs.shape[1] > 1:  # the plugin receives one tree, so its fitness is the error of that output
        errors = np.array([engine.call_kernel(compute_tree_error, engine.workspace, root) for root in roots.tolist()])
    attributes = parents.attributes[indices]
    children = operator.vary_individuals(Population(roots[:, np.newaxis], errors, attributes))
    parents.attributes[indices] = attributes
    return children


def apply_operator(operator: BoundOperator, setup_operator: SetupOperator, parents: Population, batch: slice) -> Array:
    """Return one child for each of the `parents` in `batch`, as roots with shape (children, outputs).

    In a program with several outputs, one random output is varied, unless the operator has a multi-output kernel. A
    plugin operator also writes the children's attributes into `parents.attributes`.

    Args:
        operator: The operator, bound to the engine that holds `parents`.
        setup_operator: Its entry in the setup's operator mix.
        parents: The selected parents of all operators.
        batch: The range of `parents` that is allocated to this operator.
    """
    output_count = parents.programs.shape[1]
    if output_count == 1:
        return _vary_output(operator, parents, batch, 0)[:, np.newaxis]
    batch_parents = parents.take(batch)
    children = batch_parents.programs.copy()
    multi_output_kernel = setup_operator.operator.multi_output_kernel
    if multi_output_kernel:
        operator.run_kernel(multi_output_kernel, batch_parents.programs, children)
        return children
    engine = operator.engine
    output_indices = allocate_ints(len(children))
    _draw_outputs(engine.workspace.random, output_count, setup_operator.parent_count, output_indices)
    for output in range(output_count):
        engine.objective.active_output = output
        indices = np.flatnonzero(output_indices == output)
        children[indices, output] = _vary_output(operator, batch_parents, indices, output)
    return children
