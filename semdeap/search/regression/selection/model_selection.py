"""Model selection: from the formulas of a search to one formula, its noise model, its constants and the front."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.objectives.noise import NoiseModel
from semdeap.programs.numeric import evaluate_unprotected, name_inputs
from semdeap.programs.program import Program
from semdeap.search.regression.config.solver import SolverConfig
from semdeap.search.regression.dataset import PreparedData
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.rewriting import rewrite_for_display
from semdeap.search.regression.expression.to_program import convert_to_program
from semdeap.search.regression.result import TargetResult
from semdeap.search.regression.selection.canonicalization import canonicalize_constants
from semdeap.search.regression.selection.constant_snapping import snap_constants
from semdeap.search.regression.selection.description_length import (
    DescriptionLengthScorer,
    ScoredFormula,
    get_description_length,
    select_best_model,
)
from semdeap.search.regression.selection.heavy_tails import has_heavy_tails, select_robust_model
from semdeap.search.regression.selection.inference import infer_constants
from semdeap.search.regression.selection.pareto_front import build_pareto_front, subsample_by_size
from semdeap.search.regression.selection.singularities import shift_unsupported_singularities
from semdeap.search.regression.specification import FormulaSpecification
from semdeap.search.regression.time_budget import WorkLimits


class _Selection(NamedTuple):
    """A selected formula.

    Attributes:
        scored: The formula, with its constants snapped.
        snapped_nodes: The nodes of the constants that were snapped.
    """

    scored: ScoredFormula
    snapped_nodes: set[int]


def find_undefined_rows(program: Program, X: Array, function_set: FunctionSet) -> Array:
    """Return a mask of the rows of `X` on which `program` has no finite value without protection."""
    return np.isnan(evaluate_unprotected(program, name_inputs(X), function_set.functions))


def _fit_final_candidates(formulas: Sequence[Array], scorer: DescriptionLengthScorer) -> list[ScoredFormula]:
    """Return the best of `formulas`, each fitted under every noise model. The next best replace invalid fits."""
    config = scorer.config.selection
    ranked = scorer.rank_formulas(formulas)
    final_candidates = ranked[: config.final_candidate_count]
    default_noise = scorer.noise_models[0]
    if ranked[0].noise != default_noise:
        default_scores = [scorer.score_without_fitting(formula, default_noise) for formula in formulas]
        final_candidates += sorted(default_scores, key=get_description_length)[
            : config.least_squares_final_candidate_count
        ]

    fits: list[ScoredFormula] = []
    for candidate in final_candidates + ranked[config.final_candidate_count :]:
        if len(fits) >= len(final_candidates) * len(scorer.noise_models):
            break
        candidate_fits = [scorer.fit_and_score(candidate.formula, noise) for noise in scorer.noise_models]
        fits += [fit for fit in candidate_fits if fit.is_valid]
    if not fits:
        raise InputError("the form cannot be computed on every row, for any values of its constants that were tried")
    return fits


def _select_noise_model(formulas: Sequence[Array], scorer: DescriptionLengthScorer) -> list[ScoredFormula]:
    """Select a noise model, and return the best of `formulas` as fitted under it, by increasing description length."""
    y = scorer.data.y
    fits = _fit_final_candidates(formulas, scorer)
    best = select_best_model(fits, scorer)
    if not scorer.has_labels and has_heavy_tails(best, y, scorer.config.heavy_tails):
        all_fits = [scorer.fit_and_score(formula, best.noise) for formula in formulas]
        valid_fits = [fit for fit in all_fits if fit.is_valid]
        return [select_robust_model([best, *valid_fits], y, scorer.config.heavy_tails)]
    return sorted((fit for fit in fits if fit.noise == best.noise), key=get_description_length)


def _normalize_formula(scored: ScoredFormula, scorer: DescriptionLengthScorer) -> ScoredFormula:
    """Return `scored` in its most readable equivalent form, with canonical constants."""
    if scorer.config.selection.rewrites_for_display:
        scored = scorer.refit_equivalent(scored, rewrite_for_display(scored.formula, scorer.function_set))
    return canonicalize_constants(scored, scorer)


def _select_formula(formulas: Sequence[Array], scorer: DescriptionLengthScorer, max_size: float) -> _Selection:
    """Return the one of `formulas` with the minimum description length once its constants are snapped.

    Formulas of over `max_size` printed nodes are considered only if there are no others.
    """

    def is_within_size(formula: Array) -> bool:
        return convert_to_program(formula, scorer.function_set).size <= max_size

    fits = _select_noise_model(list(filter(is_within_size, formulas)) or formulas, scorer)
    selection = _Selection(fits[0], set())
    best_length = math.inf
    for fit in fits:
        if fit.description_length >= best_length + scorer.config.snapping.max_saving * len(fit.parameter_nodes):
            continue
        normalized = _normalize_formula(fit, scorer)
        snapped = snap_constants(normalized, scorer)
        if not is_within_size(snapped.formula):
            snapped = normalized
        # Only the saving from snapping counts, so that rewriting cannot change the selection.
        description_length = fit.description_length + snapped.description_length - normalized.description_length
        if description_length < best_length:
            best_length = description_length
            snapped_nodes = set(normalized.parameter_nodes.tolist()) - set(snapped.parameter_nodes.tolist())
            selection = _Selection(snapped, snapped_nodes)
    return selection


def _promote_rows(prepared: PreparedData, mask: Array, max_count: int) -> PreparedData:
    """Return `prepared` with the first `max_count` rows of `mask` moved to the start."""
    is_promoted = mask & (np.cumsum(mask) <= max_count)
    return prepared._replace(data=prepared.data.select_rows(np.argsort(~is_promoted, kind="stable")))


def select_model(
    formulas: Sequence[Array],
    prepared: PreparedData,
    noise_models: Sequence[NoiseModel],
    specification: FormulaSpecification,
    limits: WorkLimits,
    config: SolverConfig,
) -> TargetResult:
    """Select among `formulas` and `noise_models` on the first rows of `prepared`, and fit the selection to all rows.

    Raises:
        InputError: If no formula is defined on all rows.
    """
    function_set = specification.function_set
    max_size = specification.size_limit
    for _ in range(config.selection.max_attempts):
        sample = prepared.data.take_sample(limits.row_count)
        scorer = DescriptionLengthScorer(function_set, sample, noise_models, config)
        # Infinite log-odds are still a probability, so a classifier keeps its singularities.
        candidates = list(formulas) if scorer.has_labels else shift_unsupported_singularities(formulas, scorer)
        selection = _select_formula(candidates, scorer, max_size)
        program = convert_to_program(selection.scored.formula, function_set)
        is_undefined = find_undefined_rows(program, prepared.data.X, function_set)
        if not is_undefined[limits.row_count :].any():
            break
        # The rows on which this formula is undefined were not in the sample, so the next sample includes some.
        prepared = _promote_rows(prepared, is_undefined, config.selection.max_promoted_rows)
    else:
        raise InputError(
            f"none of the best {config.selection.max_attempts} formulas is defined on all "
            f"{prepared.data.row_count:,} rows"
        )

    inference = infer_constants(
        selection.scored,
        scorer,
        prepared,
        snapped_nodes=selection.snapped_nodes,
        form_names=specification.constant_names,
    )
    program = convert_to_program(inference.rounded_formula, function_set)
    front_formulas = subsample_by_size(candidates, limits.front_count)
    front = build_pareto_front(front_formulas, inference.scored, inference.rounded_formula, scorer)
    return TargetResult(
        program=program,
        front=tuple((entry, error) for entry, error in front if entry.size <= max(max_size, program.size)),
        constants=inference.constants,
        combinations=inference.combinations,
        noise=inference.scored.noise,
        error_scale=inference.error_scale,
        outliers=inference.outliers,
        is_exact=inference.scored.noise_fit.is_exact,
        formulas=(inference.rounded_formula, *candidates),
    )
