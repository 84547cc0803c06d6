"""The steady-state loop: select a parent from the archive, differentiate it, and mutate it several times."""

import math

from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import uniform
from semdeap.search.regression.config.evolution import EvolutionConfig
from semdeap.search.regression.config.mutation import MutationWeights
from semdeap.search.regression.evolution.archive import find_best_level, select_parent
from semdeap.search.regression.evolution.basis_search import NO_NODE
from semdeap.search.regression.evolution.mutation_context import MutationContext, draw_bernoulli, draw_node
from semdeap.search.regression.evolution.residual_mutations import add_term, multiply_by_correction, replace_factors
from semdeap.search.regression.evolution.structural_mutations import add_saturation, perturb_constants, wrap_factors
from semdeap.search.regression.expression.nodes import MAX_FORMULA_NODES, TERM, copy_formula
from semdeap.search.regression.optimization.derivatives import compute_jacobian, index_parameters
from semdeap.search.regression.optimization.tape import compute_loss


@inline
def _apply_random_mutation(context: MutationContext, mutation_cdf: MutationWeights) -> None:
    draw = uniform(context.random)
    if draw < mutation_cdf.add_term:
        add_term(context)
    elif draw < mutation_cdf.replace_factors:
        replace_factors(context)
    elif draw < mutation_cdf.multiply_by_correction:
        multiply_by_correction(context)
    elif draw < mutation_cdf.wrap_factors:
        wrap_factors(context)
    else:
        add_saturation(context)


@inline
def _load_parent(context: MutationContext, config: EvolutionConfig, previous_parent_loss: float) -> None:
    """Set `context.parent` to the last rejected offspring, or to a formula from the archive."""
    evaluator = context.evaluator
    can_chain = (
        evaluator.rejected_loss < config.max_chaining_loss_ratio * previous_parent_loss
        and evaluator.formula[0].subtree_size < MAX_FORMULA_NODES
    )
    if can_chain and draw_bernoulli(context, config.chaining_probability):
        copy_formula(evaluator.formula, context.parent)
    else:
        archive = evaluator.archive
        slot = select_parent(archive, context.random, find_best_level(archive) + config.max_excess_complexity)
        copy_formula(archive.formulas[slot], context.parent)


@inline
def _count_work_units(context: MutationContext) -> int:
    return context.tape.work_units + context.evaluator.optimizer.tape.work_units


@kernel
def evolve_archive(
    context: MutationContext, config: EvolutionConfig, mutation_cdf: MutationWeights, work_units: int
) -> None:
    """Mutate formulas of the nonempty archive until `work_units`, in nodes times samples, are spent.

    `mutation_cdf` is the result of `MutationWeights.compute_cdf`.
    """
    tape = context.tape
    parent = context.parent
    work_limit = _count_work_units(context) + work_units
    parent_loss = math.inf
    while _count_work_units(context) < work_limit:
        _load_parent(context, config, parent_loss)
        parent_loss = compute_loss(tape, parent)
        if not (index_parameters(tape, parent) and parent_loss < math.inf):
            parent_loss = 0.0  # makes the next parent come from the archive
            continue
        compute_jacobian(tape, parent, all_nodes=True)
        if draw_node(context, TERM) == NO_NODE:  # a form without parts
            perturb_constants(context)
            continue
        for _ in range(config.mutations_per_parent):
            context.evaluator.rejected_loss = math.inf
            _apply_random_mutation(context, mutation_cdf)
