"""The reported Pareto front of formula size against error."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import linalg

from semdeap.jit.arrays import Array
from semdeap.objectives.cross_entropy import compute_cross_entropies
from semdeap.objectives.noise import GaussianNoise, LabelNoise
from semdeap.programs.program import Program
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.expression.rewriting import rewrite_for_display
from semdeap.search.regression.expression.to_program import convert_to_program
from semdeap.search.regression.selection.description_length import DescriptionLengthScorer, ScoredFormula
from semdeap.search.regression.selection.rounding import round_constants, shrink_saturated_scales


def compute_mean_cross_entropy(data: Dataset, log_odds: Array) -> float:
    """Return the weighted mean cross-entropy of `log_odds` with the labels of `data`, in nats."""
    return float(np.average(compute_cross_entropies(log_odds, data.y), weights=data.weights**2))


def _compute_error(formula: Array, scorer: DescriptionLengthScorer) -> float:
    """Return the weighted RMSE of `formula` on the rows of `scorer`, or for labels its mean cross-entropy."""
    data = scorer.data
    predictions = scorer.predict(formula)
    (noise,) = scorer.noise_models
    if isinstance(noise, LabelNoise):
        return compute_mean_cross_entropy(data, predictions - noise.offset)
    return float(linalg.norm(data.weights * (data.y - predictions), check_finite=False)) / math.sqrt(data.row_count)


def subsample_by_size(formulas: list[Array], max_count: int | None) -> list[Array]:
    """Return at most `max_count` of `formulas`, spread evenly over their sizes."""
    if max_count is None or len(formulas) <= max_count:
        return formulas
    return sorted(formulas, key=len)[:: math.ceil(len(formulas) / max_count)]


def _create_fixed_weight_scorer(selected: ScoredFormula, scorer: DescriptionLengthScorer) -> DescriptionLengthScorer:
    """Return a scorer on the inliers of `selected` whose weights are fixed at those of its noise fit."""
    weights = selected.noise_fit.weights * selected.noise.compute_unit(scorer.data.y)
    noise = selected.noise if scorer.has_labels else GaussianNoise(config=scorer.config.noise)
    return scorer.with_dataset(scorer.data._replace(weights=weights).select_rows(weights > 0), [noise])


def _fit_entries(
    formulas: Sequence[Array], selected_formula: Array, scorer: DescriptionLengthScorer
) -> list[tuple[Program, float]]:
    """Fit and round `formulas`, and return each with its error.

    One that is no smaller than `selected_formula` is omitted if its description is far longer.
    """
    config = scorer.config.selection
    function_set = scorer.function_set
    (noise,) = scorer.noise_models
    selected_size = convert_to_program(selected_formula, function_set).size
    selected_length = scorer.fit_and_score(selected_formula, noise).description_length
    max_length = selected_length + config.front_margin + config.front_margin_per_row * scorer.data.row_count
    entries = []
    for formula in formulas:
        if config.rewrites_for_display:
            formula = rewrite_for_display(formula, function_set)
        scored = scorer.fit_and_score(formula, noise)
        is_smaller = convert_to_program(scored.formula, function_set).size < selected_size
        if scored.description_length < (math.inf if is_smaller else max_length):
            rounded = round_constants(shrink_saturated_scales(scored, scorer), scorer)
            entries.append((convert_to_program(rounded, function_set), _compute_error(rounded, scorer)))
    return entries


def build_pareto_front(
    formulas: Sequence[Array], selected: ScoredFormula, rounded_formula: Array, scorer: DescriptionLengthScorer
) -> list[tuple[Program, float]]:
    """Return the front as pairs of a program and its error, by increasing size.

    Args:
        formulas: The candidates. All are refitted under the weights of `selected`, so that their errors are comparable.
        selected: The selected formula, as `scorer` has scored it.
        rounded_formula: The selected formula as it is printed. It is always on the front.
    """
    scorer = _create_fixed_weight_scorer(selected, scorer)
    selected_program = convert_to_program(rounded_formula, scorer.function_set)
    selected_error = _compute_error(rounded_formula, scorer)
    entries = _fit_entries(formulas, rounded_formula, scorer)

    front: list[tuple[Program, float]] = []
    for program, error in sorted(entries, key=lambda entry: (entry[0].size, entry[1])):
        is_simpler = program.size < selected_program.size and error > selected_error
        is_more_accurate = (
            program.size > selected_program.size and error < selected_error and not selected.noise_fit.is_exact
        )
        improves_front = not front or error < scorer.config.selection.max_front_error_ratio * front[-1][1]
        if (is_simpler or is_more_accurate) and improves_front:
            front.append((program, error))
    front.append((selected_program, selected_error))
    return sorted(front, key=lambda entry: entry[0].size)
