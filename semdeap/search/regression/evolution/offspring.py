"""Evaluation of an offspring: simplification, constant optimization, pruning and insertion into the archive."""

import math

import numpy as np

from semdeap.jit.arrays import Array, Longs
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.search.regression.config.evolution import OffspringConfig
from semdeap.search.regression.evolution.archive import ParetoArchive, get_admission_threshold, insert_formula
from semdeap.search.regression.expression.complexity import (
    PARAMETER_COST,
    compute_structure_cost,
    count_printed_nodes,
)
from semdeap.search.regression.expression.function_set import FormulaGrammar
from semdeap.search.regression.expression.hashing import hash_subtrees
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    MAX_EXPONENT,
    MAX_FORMULA_NODES,
    NODE_CAPACITY,
    NODE_DTYPE,
    TERM,
    Formula,
    copy_formula,
)
from semdeap.search.regression.expression.simple_constants import is_multiple_of_half
from semdeap.search.regression.expression.simplification import Simplifier, simplify_formula
from semdeap.search.regression.optimization.constants import (
    ConstantOptimizer,
    estimate_description_length,
    fit_outer_coefficients,
    optimize_constants,
)
from semdeap.search.regression.optimization.domain_check import DOMAIN_VIOLATION, HAS_POLE, check_domain
from semdeap.search.regression.optimization.pruning import NO_PARAMETER, prune_parameters

_VISIT_TABLE_SIZE = 1 << 16  # a power of 2; a collision only makes a structure less likely to be evaluated


class OffspringEvaluator(Struct):
    """The current offspring, and everything needed to evaluate it and store it.

    Attributes:
        config: Iteration limits and loss ratios.
        formula: The offspring. Mutations write it, and `evaluate_offspring` changes it in place.
        rejected_loss: The loss of `formula` if it was optimized and then rejected, and otherwise infinity.
        optimizer: Optimizes the offspring on its own tape.
        simplifier: Simplifies it.
        archive: Receives it and its pruned versions.
        max_size: Limit on the printed size of an archived formula, in nodes.
        visit_counts: How often each structure has been generated, indexed by the low bits of its hash.
        unpruned_formula: Scratch buffer for undoing a pruning step.
        subtree_hashes: Scratch buffer of `hash_subtrees`.
    """

    config: OffspringConfig
    formula: Formula
    rejected_loss: float
    optimizer: ConstantOptimizer
    simplifier: Simplifier
    archive: ParetoArchive
    max_size: int
    visit_counts: Longs
    unpruned_formula: Formula
    subtree_hashes: Longs

    @classmethod
    def create(
        cls,
        optimizer: ConstantOptimizer,
        simplifier: Simplifier,
        archive: ParetoArchive,
        max_size: int,
        config: OffspringConfig,
    ) -> OffspringEvaluator:
        """Return an evaluator that has seen no formula."""
        return cls(
            config=config.to_struct(),
            formula=np.zeros(NODE_CAPACITY, NODE_DTYPE),
            optimizer=optimizer,
            simplifier=simplifier,
            archive=archive,
            max_size=max_size,
            visit_counts=np.zeros(_VISIT_TABLE_SIZE, np.int64),
            unpruned_formula=np.zeros(NODE_CAPACITY, NODE_DTYPE),
            subtree_hashes=np.zeros(NODE_CAPACITY, np.int64),
        )

    def evaluate_copy(self, formula: Array) -> None:
        """Evaluate a copy of `formula` as an offspring, unless it exceeds `NODE_CAPACITY`."""
        if len(formula) <= NODE_CAPACITY:
            self.formula[: len(formula)] = formula
            evaluate_offspring(self, True)


@inline
def _has_allowed_exponents(grammar: FormulaGrammar, formula: Formula) -> bool:
    """Return whether every exponent outside a form can be expressed with the primitives of `grammar`."""
    for node in range(formula[0].subtree_size):
        record = formula[node]
        if record.node_type != FACTOR or record.is_fixed_by_form:
            continue
        exponent = record.value
        if abs(exponent) > MAX_EXPONENT or (exponent < 0 and not grammar.allows_division):
            return False
        if (record.is_trainable or not is_multiple_of_half(exponent)) and not grammar.allows_real_exponents:
            return False
        if exponent % 1 != 0 and not grammar.allows_roots:
            return False
    return True


@inline
def _hash_structure(evaluator: OffspringEvaluator) -> int:
    return hash_subtrees(evaluator.formula, evaluator.subtree_hashes, include_parameters=False)


@kernel
def _archive_offspring(evaluator: OffspringEvaluator, loss: float) -> None:
    """Insert the evaluated offspring into the archive, if it is valid and its `loss` is low enough."""
    formula = evaluator.formula
    tape = evaluator.optimizer.tape
    structure_cost = compute_structure_cost(tape.grammar, formula, assume_rounded_exponents=False)
    parameter_cost = PARAMETER_COST * tape.parameter_count
    if not loss < get_admission_threshold(evaluator.archive, structure_cost + parameter_cost):
        return
    if count_printed_nodes(formula) > evaluator.max_size or not _has_allowed_exponents(tape.grammar, formula):
        return
    can_interpolate = tape.parameter_count >= max(tape.sample_count - 1, 2)
    if can_interpolate and not formula[0].is_fixed_by_form:
        return
    domain_status = check_domain(tape, formula)
    if domain_status == DOMAIN_VIOLATION:
        return
    if domain_status == HAS_POLE:
        structure_cost += evaluator.config.pole_cost
    complexity = structure_cost + parameter_cost
    description_length = structure_cost + estimate_description_length(evaluator.optimizer, formula, loss)
    insert_formula(evaluator.archive, formula, complexity, loss, _hash_structure(evaluator), description_length)


@kernel
def _estimate_loss_threshold(evaluator: OffspringEvaluator) -> float:
    """Return the loss below which the offspring, or a pruned version of it, could enter the archive."""
    config = evaluator.config
    formula = evaluator.formula
    coefficient_count = 0
    for node in range(formula[0].subtree_size):
        if formula[node].node_type == TERM and formula[node].is_trainable:
            coefficient_count += 1
    structure_cost = compute_structure_cost(evaluator.simplifier.grammar, formula, assume_rounded_exponents=True)
    pruned_complexity = structure_cost + PARAMETER_COST * coefficient_count - config.expected_pruning_saving
    return max(
        get_admission_threshold(evaluator.archive, pruned_complexity),
        get_admission_threshold(evaluator.archive, pruned_complexity + config.expected_pruning_saving),
        config.min_threshold_ratio * evaluator.optimizer.loss_floor,
    )


@inline
def _compute_pruning_threshold(evaluator: OffspringEvaluator, unpruned_loss: float) -> float:
    """Return the loss below which a pruning step from `unpruned_loss` is accepted."""
    return max(_estimate_loss_threshold(evaluator), evaluator.config.pruning_slack * unpruned_loss)


@kernel
def _prune_offspring(evaluator: OffspringEvaluator, loss: float) -> None:
    """Prune the evaluated offspring repeatedly, and archive each version, until its loss becomes too high."""
    config = evaluator.config
    formula = evaluator.formula
    optimizer = evaluator.optimizer
    excluded_parameter = NO_PARAMETER
    for _ in range(config.max_pruning_steps):
        copy_formula(formula, evaluator.unpruned_formula)
        loss_threshold = _compute_pruning_threshold(evaluator, loss)
        max_loss = config.prediction_slack * loss_threshold
        predicted_loss, pruned_parameter = prune_parameters(optimizer, formula, loss, max_loss, excluded_parameter)
        if pruned_parameter == NO_PARAMETER:
            return
        pruned_loss = math.inf
        if simplify_formula(evaluator.simplifier, formula):
            pruned_loss = optimize_constants(optimizer, formula, config.refinement_iterations, loss_threshold)
        _archive_offspring(evaluator, pruned_loss)
        if pruned_loss < _compute_pruning_threshold(evaluator, loss):
            loss = pruned_loss
            excluded_parameter = NO_PARAMETER
        elif excluded_parameter != NO_PARAMETER or pruned_loss < config.prediction_slack * predicted_loss:
            return
        else:  # the prediction was wrong for this parameter, so undo the step and try another one
            copy_formula(evaluator.unpruned_formula, formula)
            loss = optimize_constants(optimizer, formula, 0, math.inf)
            excluded_parameter = pruned_parameter


@inline
def _record_visit(evaluator: OffspringEvaluator) -> int:
    """Increment and return the visit count of the offspring's structure."""
    slot = _hash_structure(evaluator) & (_VISIT_TABLE_SIZE - 1)
    evaluator.visit_counts[slot] += 1
    return evaluator.visit_counts[slot]


@kernel
def evaluate_offspring(evaluator: OffspringEvaluator, force: bool) -> None:
    """Simplify and optimize `evaluator.formula`. If its loss is low enough, archive it and its pruned versions.

    Unless `force` is true, a formula is skipped if it is too large to archive, and a repeated structure is evaluated
    with exponential backoff: only on its 1st, 2nd, 4th, 8th, … visit.
    """
    config = evaluator.config
    formula = evaluator.formula
    optimizer = evaluator.optimizer
    evaluator.rejected_loss = math.inf
    if not simplify_formula(evaluator.simplifier, formula):
        return
    if not force and formula[0].subtree_size > MAX_FORMULA_NODES:
        return
    visit_count = _record_visit(evaluator)
    is_power_of_two = visit_count & (visit_count - 1) == 0
    if not (force or is_power_of_two):
        return
    loss_threshold = _estimate_loss_threshold(evaluator)
    fit_outer_coefficients(optimizer, formula)
    loss = optimize_constants(optimizer, formula, config.screening_iterations, loss_threshold)
    if loss < config.screening_slack * loss_threshold:
        loss = optimize_constants(optimizer, formula, config.refinement_iterations, loss_threshold)
        optimizer.optimization_count -= 1  # both calls optimized the same formula
        if loss < loss_threshold:
            _archive_offspring(evaluator, loss)
            _prune_offspring(evaluator, loss)
            return
    evaluator.rejected_loss = loss
