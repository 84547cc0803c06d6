"""Scoring formulas by minimum description length (MDL).

The description length is the cost of a formula's structure, of its constants to the precision that the data supports,
and of its residuals under a noise model. It is the Laplace approximation of the negative log evidence (Guimerà et al.,
2020; Bartlett et al., 2023).
"""

import math
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import GaussianNoise, LabelNoise, NoiseFit, NoiseModel, replace_nonfinite_length
from semdeap.objectives.outliers import ClusterTest
from semdeap.search.regression.config.solver import DEFAULT_CONFIG, SolverConfig
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.expression.complexity import (
    COEFFICIENT_PRIOR_STD,
    EXPONENT_PRIOR_STD,
    compute_structure_cost,
)
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.nodes import is_exponent
from semdeap.search.regression.optimization.constants import ConstantOptimizer, optimize_constants
from semdeap.search.regression.optimization.derivatives import compute_jacobian, index_parameters
from semdeap.search.regression.optimization.domain_check import DOMAIN_VIOLATION, check_domain
from semdeap.search.regression.optimization.evaluator import FormulaEvaluator
from semdeap.search.regression.optimization.tape import compute_loss
from semdeap.search.regression.selection.extrapolation_penalty import ExtrapolationPenalty

ORDINARY_LEAST_SQUARES = GaussianNoise()  # for comparisons: constant variance, and no outliers
get_description_length = attrgetter("description_length")

_MIN_LEVERAGE_COMPLEMENT = 1e-9  # keeps a leave-one-out residual finite


class ScoredFormula(NamedTuple):
    """A formula with its description length under one noise model.

    Attributes:
        description_length: In nats. It is infinite if the formula is undefined on some row.
        formula: The nodes, with the constants that were scored.
        noise: The noise model.
        noise_fit: The noise model's fit to the residuals.
        predictions: Shape (rows,).
        parameter_nodes: For each trainable constant, the index of its first node.
        precision_factor: The upper triangular R of shape (parameters, parameters) for which RᵀR is the posterior
            precision of the constants. For a coefficient it refers to relative changes.
        leverages: The diagonal of the hat matrix, of shape (rows,).
        high_leverage_rows: A mask of the rows that each determine a constant alone, as under a spike.
    """

    description_length: float
    formula: Array
    noise: NoiseModel
    noise_fit: NoiseFit
    predictions: Array
    parameter_nodes: Array
    precision_factor: Array
    leverages: Array
    high_leverage_rows: Array

    @property
    def is_valid(self) -> bool:
        """Whether the description length is finite."""
        return self.description_length < math.inf

    @property
    def has_outlier_evidence(self) -> bool:
        """Whether some row is excluded as an outlier, or has a leverage near 1."""
        return not self.noise_fit.weights.all() or bool(self.high_leverage_rows.any())


def get_prior_stds(formula: Array, parameter_nodes: Array) -> Array:
    """Return the prior standard deviation of the constant at each of `parameter_nodes` of `formula`."""
    return np.where(is_exponent(formula[parameter_nodes]), EXPONENT_PRIOR_STD, COEFFICIENT_PRIOR_STD)


class DescriptionLengthScorer:
    """Fits formulas to a dataset and computes their description lengths. One scorer serves one thread.

    Attributes:
        function_set: The functions that the formulas refer to.
        data: The rows.
        noise_models: The noise models among which to select.
        config: The solver's settings.
    """

    def __init__(
        self,
        function_set: FunctionSet,
        data: Dataset,
        noise_models: Sequence[NoiseModel],
        config: SolverConfig = DEFAULT_CONFIG,
    ) -> None:
        self.function_set = function_set
        self.data = data
        self.noise_models = noise_models
        self.config = config
        self._evaluator = FormulaEvaluator(function_set, data.X, noise_models[0].create_loss(data.y, data.weights))
        self._optimizer = ConstantOptimizer.create(self._evaluator.tape, loss_floor=0.0, config=config.optimizer)
        self._penalty = ExtrapolationPenalty(function_set, data, config.extrapolation, has_labels=self.has_labels)
        self._cluster_test = ClusterTest(data.X, config.noise.outliers)

    @property
    def has_labels(self) -> bool:
        """Whether the target is 0 or 1, and formulas give its log-odds."""
        return isinstance(self.noise_models[0], LabelNoise)

    def with_dataset(self, data: Dataset, noise_models: Sequence[NoiseModel]) -> DescriptionLengthScorer:
        """Return a scorer with the same functions and settings, for other `data` and `noise_models`."""
        return DescriptionLengthScorer(self.function_set, data, noise_models, self.config)

    def predict(self, formula: Array) -> Array:
        """Return the value of `formula` on each row."""
        predictions, _ = self._evaluator.evaluate_formula(formula)
        return predictions

    def _fit_noise(self, noise: NoiseModel, predictions: Array, constant_count: int) -> NoiseFit:
        return noise.fit_residuals(self.data.y, self.data.weights, predictions, constant_count, self._cluster_test)

    def _fit_constants(
        self, formula: Array, noise: NoiseModel, predictions: Array, noise_fit: NoiseFit
    ) -> tuple[Array, NoiseFit]:
        """Fit the constants of `formula` in place by iteratively reweighted least squares.

        Return the updated `predictions` and `noise_fit`.
        """
        config = self.config.scoring
        tape = self._evaluator.tape
        for _ in range(config.max_reweightings):
            weights = noise_fit.weights
            tape.residual_loss = noise.create_loss(self.data.y, weights)
            optimize_constants(self._optimizer, formula, config.max_iterations, math.inf)
            predictions = self.predict(formula)
            noise_fit = self._fit_noise(noise, predictions, tape.parameter_count)
            if (np.abs(noise_fit.weights - weights) <= config.weight_tolerance * weights).all():
                break
        return predictions, noise_fit

    def _compute_posterior(self, formula: Array, prior_stds: Array, noise_std: float) -> tuple[Array, Array]:
        """Return the precision factor and the leverages of `formula`, whose loss the tape has just computed."""
        tape = self._evaluator.tape
        compute_jacobian(tape, formula, False)
        jacobian = tape.jacobian[: tape.parameter_count].T / noise_std
        q_factor, precision_factor = np.linalg.qr(np.vstack([jacobian, np.diag(1 / prior_stds)]))
        return precision_factor, np.einsum("ij,ij->i", q_factor, q_factor)[: self.data.row_count]

    def _evaluate_formula(self, formula: Array, noise: NoiseModel, *, fits_constants: bool) -> ScoredFormula:
        """Return a copy of `formula` with its description length under `noise`."""
        config = self.config.scoring
        tape = self._evaluator.tape
        formula = formula.copy()
        is_indexed = index_parameters(tape, formula)  # false if it has too many constants
        predictions = self.predict(formula)
        noise_fit = self._fit_noise(noise, predictions, tape.parameter_count)
        if fits_constants and is_indexed and noise_fit.description_length < math.inf:
            predictions, noise_fit = self._fit_constants(formula, noise, predictions, noise_fit)
        parameter_nodes = tape.parameter_nodes[: tape.parameter_count].copy()

        tape.residual_loss = noise.create_loss(self.data.y, noise_fit.weights)
        is_finite = is_indexed and noise_fit.description_length + compute_loss(tape, formula) < math.inf
        if is_finite and check_domain(tape, formula) != DOMAIN_VIOLATION:
            prior_stds = get_prior_stds(formula, parameter_nodes)
            precision_factor, leverages = self._compute_posterior(formula, prior_stds, noise_fit.std)
            parameter_cost = np.log(np.abs(np.diag(precision_factor)) * prior_stds).sum()
            structure_cost = compute_structure_cost(self.function_set.grammar, formula, False)
            structure_cost += self._penalty.compute_penalty(formula, predictions)
            leverage_cost = config.high_leverage_cost * np.count_nonzero(leverages > config.high_leverage)
            description_length = noise_fit.description_length + parameter_cost + structure_cost + leverage_cost
        else:
            precision_factor = np.eye(len(parameter_nodes))
            leverages = np.zeros(self.data.row_count)
            description_length = math.inf
        return ScoredFormula(
            description_length=replace_nonfinite_length(description_length),
            formula=formula,
            noise=noise,
            noise_fit=noise_fit,
            predictions=predictions,
            parameter_nodes=parameter_nodes,
            precision_factor=precision_factor,
            leverages=leverages,
            high_leverage_rows=leverages > config.high_leverage,
        )

    def fit_and_score(self, formula: Array, noise: NoiseModel) -> ScoredFormula:
        """Fit the constants of a copy of `formula` under `noise`, and score it."""
        return self._evaluate_formula(formula, noise, fits_constants=True)

    def score_without_fitting(self, formula: Array, noise: NoiseModel | None = None) -> ScoredFormula:
        """Score `formula` with its current constants, under `noise` or else the best of `noise_models`."""
        if noise is None:
            predictions = self.predict(formula)
            constant_count = int(formula["is_trainable"].sum())
            noise = min(
                self.noise_models,
                key=lambda model: self._fit_noise(model, predictions, constant_count).description_length,
            )
        return self._evaluate_formula(formula, noise, fits_constants=False)

    def refit_equivalent(self, scored: ScoredFormula, formula: Array) -> ScoredFormula:
        """Fit and score `formula`, an equivalent of `scored`. Return `scored` if it is the same object or invalid."""
        if formula is scored.formula:
            return scored
        refitted = self.fit_and_score(formula, scored.noise)
        return refitted if refitted.is_valid else scored

    def rank_formulas(self, formulas: Iterable[Array]) -> list[ScoredFormula]:
        """Score `formulas` without fitting, and return them by increasing description length."""
        return sorted(map(self.score_without_fitting, formulas), key=get_description_length)


def _has_lower_loo_error(candidate: ScoredFormula, competitor: ScoredFormula, scorer: DescriptionLengthScorer) -> bool:
    """Return whether the leave-one-out errors of `candidate` are significantly below the errors of `competitor`."""
    config = scorer.config.scoring
    y = scorer.data.y
    if len(y) < config.min_comparison_rows:
        return False
    weights = scorer.data.weights / (np.abs(y).max() or 1.0)
    loo_errors = np.abs(y - candidate.predictions) / np.maximum(1 - candidate.leverages, _MIN_LEVERAGE_COMPLEMENT)
    loo_errors = weights * np.minimum(loo_errors, np.ptp(y))
    reductions = np.square(weights * (y - competitor.predictions)) - np.square(loo_errors)
    # At a leverage of 1 the estimate is 0/0, and a spike through an outlier would seem to predict it.
    reductions[candidate.high_leverage_rows] = 0
    standard_error = reductions.std() / math.sqrt(len(y))
    return bool(reductions.mean() > max(standard_error, config.min_error_reduction * np.var(weights * y)))


def select_best_model(candidates: Collection[ScoredFormula], scorer: DescriptionLengthScorer) -> ScoredFormula:
    """Return the one of `candidates` with the minimum description length, unless least squares predicts better.

    The true formula also predicts best when it is fitted under its true noise model. If ordinary least squares predicts
    better, the formula is only an approximation, and its large errors are not noise that may be discounted.
    """
    best = min(candidates, key=get_description_length)
    least_squares_fits = [scored for scored in candidates if scored.noise == ORDINARY_LEAST_SQUARES and scored.is_valid]
    best_least_squares = min(least_squares_fits, key=get_description_length, default=best)
    if best_least_squares is not best and _has_lower_loo_error(best_least_squares, best, scorer):
        return best_least_squares
    return best
