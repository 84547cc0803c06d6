"""The reported constants of the selected formula: estimates on all rows, standard errors and rounding."""

import itertools
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import LabelNoise
from semdeap.objectives.outliers import ClusterTest
from semdeap.search.regression.dataset import Dataset, PreparedData
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.nodes import set_constant
from semdeap.search.regression.expression.to_program import convert_formula
from semdeap.search.regression.result import FittedConstant
from semdeap.search.regression.selection.covariance import Covariance, compute_error_inflation
from semdeap.search.regression.selection.description_length import DescriptionLengthScorer, ScoredFormula
from semdeap.search.regression.selection.estimation import ConstantEstimator, predict_in_blocks
from semdeap.search.regression.selection.identifiability import find_identifiable_combinations
from semdeap.search.regression.selection.posterior import replace_precision
from semdeap.search.regression.selection.rounding import round_constants, shrink_saturated_scales

_EQUIVALENCE_TOLERANCE = 1e-8  # relative to the largest prediction; smaller changes are numerical error


class Inference(NamedTuple):
    """A formula's constants, fitted to all rows.

    Attributes:
        scored: The formula with its constants at full precision, scored on the scorer's rows.
        rounded_formula: The formula with the digits that the data supports.
        constants: The constants at full precision, in the order in which they are printed.
        combinations: The identifiable combinations of the constants that are not identifiable singly.
        outliers: The indices of the user's rows that were excluded.
        error_scale: The factor by which stated uncertainties were enlarged, because the residuals reject them.
    """

    scored: ScoredFormula
    rounded_formula: Array
    constants: tuple[FittedConstant, ...]
    combinations: tuple[FittedConstant, ...] = ()
    outliers: tuple[int, ...] = ()
    error_scale: float = 1.0


def _find_outliers(scored: ScoredFormula, data: Dataset, scorer: DescriptionLengthScorer) -> Array:
    """Return a mask of the outliers in `data`, of which `scored` may have seen only the first rows."""
    noise_fit = scored.noise_fit
    if len(noise_fit.weights) < data.row_count:
        predictions = predict_in_blocks(scored.formula, data.X, scorer.function_set)
        cluster_test = ClusterTest(data.X, scorer.config.noise.outliers)
        constant_count = len(scored.parameter_nodes)
        noise_fit = scored.noise.fit_residuals(data.y, data.weights, predictions, constant_count, cluster_test)
    return noise_fit.weights == 0


def _estimate_std(loss: float, degrees_of_freedom: int, stated_std: float, test_level: float) -> tuple[float, float]:
    """Return the standard deviation of a weighted residual, and the factor by which it exceeds `stated_std`.

    Args:
        loss: The sum of squared weighted residuals.
        stated_std: The user's value, or 0. It is used unless a χ² test rejects it at `test_level`.
    """
    if degrees_of_freedom < 1:
        return stated_std or math.nan, 1.0
    std = math.sqrt(loss / degrees_of_freedom)
    if not stated_std:
        return std, 1.0
    if special.chdtrc(degrees_of_freedom, loss / stated_std / stated_std) < test_level:
        return std, std / stated_std
    return stated_std, 1.0


def _name_constants(
    formula: Array,
    rounded_formula: Array,
    errors_by_node: dict[int, float],
    function_set: FunctionSet,
    form_names: Sequence[str],
) -> dict[int, FittedConstant]:
    """Return the constants of `formula` by node, in the order and with the signs of the printed `rounded_formula`."""
    default_names = (f"c{index}" for index in itertools.count() if f"c{index}" not in form_names)
    constants = {}
    for node, printed_value in convert_formula(rounded_formula, function_set).signed_constants.items():
        if node in errors_by_node:
            record = formula[node]
            name = form_names[record["symbol_index"]] if record["is_fixed_by_form"] else next(default_names)
            sign = math.copysign(1.0, printed_value) * math.copysign(1.0, rounded_formula[node]["value"])
            constants[node] = FittedConstant(name, sign * float(record["value"]), float(errors_by_node[node]))
    return constants


def _find_combinations(
    scored: ScoredFormula, constants: dict[int, FittedConstant], covariance: Covariance, scorer: DescriptionLengthScorer
) -> list[FittedConstant]:
    """Return the identifiable combinations of the `constants` of `scored`, which are given by node."""
    nodes = scored.parameter_nodes.tolist()

    def is_equivalent(values: Array) -> bool:
        formula = scored.formula.copy()
        for node, value in zip(nodes, values, strict=True):
            set_constant(formula, node, value)
        changes = np.abs(scorer.predict(formula) - scored.predictions)
        return bool(changes.max() <= _EQUIVALENCE_TOLERANCE * np.abs(scored.predictions).max())

    stored_constants = [constants[node]._replace(value=scored.formula[node]["value"]) for node in nodes]
    return find_identifiable_combinations(stored_constants, covariance, is_equivalent)


def _unfreeze_constants(formula: Array, nodes: Collection[int]) -> Array:
    """Return a copy of `formula` in which the constants at `nodes` are trainable."""
    formula = formula.copy()
    formula["is_trainable"][list(nodes)] = True
    return formula


def infer_constants(
    scored: ScoredFormula,
    scorer: DescriptionLengthScorer,
    prepared: PreparedData,
    *,
    snapped_nodes: Collection[int] = (),
    form_names: Sequence[str] = (),
    refit: bool = True,
) -> Inference:
    """Fit the constants of `scored` to all rows of `prepared`, compute their standard errors, and round them.

    Args:
        scorer: The scorer of `scored`, on the first rows of `prepared`.
        snapped_nodes: Constants that were fitted and then snapped to simple values. They also get standard errors.
        form_names: The names of a form's constants.
        refit: If it is false, the constants keep their values.
    """
    config = scorer.config.inference
    data = prepared.data
    noise = scored.noise
    is_outlier = _find_outliers(scored, data, scorer)
    outliers = np.flatnonzero(np.isin(prepared.representatives, data.source_indices[is_outlier]))
    estimator = ConstantEstimator(scorer.function_set, data._replace(weights=data.weights * ~is_outlier), noise)
    if refit:
        scored = scorer.score_without_fitting(estimator.fit(scored.formula), noise)
        scored = shrink_saturated_scales(scored, scorer)

    weights = estimator.compute_weights(scored.formula)
    unsnapped_formula = _unfreeze_constants(scored.formula, snapped_nodes)
    linearization = estimator.linearize(unsnapped_formula, weights)
    fitted_jacobian = linearization.jacobian[:, np.isin(linearization.nodes, scored.parameter_nodes)]

    std = error_scale = 1.0  # the deviance of labels has no free scale
    if not isinstance(noise, LabelNoise):
        inlier_count = int((prepared.representatives >= 0).sum()) - len(outliers)
        degrees_of_freedom = inlier_count - Covariance(fitted_jacobian, 1.0).rank
        stated_std = 0.0 if noise.exponent else prepared.stated_std / noise.compute_unit(data.y)
        std, error_scale = _estimate_std(linearization.loss, degrees_of_freedom, stated_std, config.chi_squared_level)
    errors = Covariance(linearization.jacobian, std).compute_standard_errors()
    if std > 0:
        errors *= compute_error_inflation(
            estimator.create_evaluator(weights), unsnapped_formula, std, config.confirming_odds
        )
        if data.row_count > scorer.data.row_count:  # all rows support more digits than the scorer's
            scored = replace_precision(scored, fitted_jacobian / max(std, scored.noise_fit.std))

    rounded_formula = round_constants(scored, scorer)
    errors_by_node = dict(zip(linearization.nodes.tolist(), errors, strict=True))
    constants = _name_constants(scored.formula, rounded_formula, errors_by_node, scorer.function_set, form_names)
    combinations = _find_combinations(scored, constants, Covariance(fitted_jacobian, std), scorer)
    return Inference(
        scored, rounded_formula, tuple(constants.values()), tuple(combinations), tuple(outliers.tolist()), error_scale
    )
