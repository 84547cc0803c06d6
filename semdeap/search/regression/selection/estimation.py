"""The final fit of the selected formula's constants: to all rows, to full precision, and without a prior."""

import math
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import NoiseModel
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.nodes import NEARLY_ZERO, set_constant
from semdeap.search.regression.optimization.derivatives import compute_jacobian, index_parameters
from semdeap.search.regression.optimization.domain_check import DOMAIN_VIOLATION, check_domain
from semdeap.search.regression.optimization.evaluator import FormulaEvaluator, predict_formula
from semdeap.search.regression.optimization.tape import compute_loss

BLOCK_ROWS = 20_000  # rows that are evaluated at once, which bounds the memory
RANK_TOLERANCE = 1e-12  # a smaller singular value of a Jacobian with unit columns is rounding error

# The Gauss–Newton method starts next to the minimum, so these limits only guard against slow convergence.
_MIN_ITERATIONS = 2
_MAX_ITERATIONS = 50
_MAX_ROW_ITERATIONS = 50_000  # rows times further iterations; on many rows the first iterations suffice
_MAX_STEP_HALVINGS = 6  # lengths of one step that the line search tries
_STEP_TOLERANCE = 1e-7  # standard errors; a smaller step ends the fit
_SMALLEST_COEFFICIENT = 1e-100  # used in place of 0, since the tape differentiates with respect to relative changes


class Linearization(NamedTuple):
    """A formula's weighted least-squares problem, to first order in its constants.

    Attributes:
        nodes: For each constant, the index of its first node.
        r_factor: R of the QR decomposition of the Jacobian, with the residuals as one more column.
        loss: The sum of squared residuals, or for labels the deviance. It is infinite if the formula is undefined.
    """

    nodes: Array
    r_factor: Array
    loss: float

    @property
    def jacobian(self) -> Array:
        """A small matrix with the same normal equations as the Jacobian."""
        return self.r_factor[:, :-1]

    @property
    def residuals(self) -> Array:
        """The residuals in the coordinates of `jacobian`."""
        return self.r_factor[:, -1]


def normalize_columns(matrix: Array) -> tuple[Array, Array]:
    """Return `matrix` with columns of norm 1, and the norms. A column of zeros is unchanged, and gets a norm of 1."""
    maxima = np.abs(matrix).max(axis=0, initial=0.0)
    maxima[maxima == 0] = 1.0
    norms = np.linalg.norm(matrix / maxima, axis=0) * maxima  # the squares cannot overflow
    norms[norms == 0] = 1.0
    return matrix / norms, norms


def predict_in_blocks(formula: Array, X: Array, function_set: FunctionSet) -> Array:
    """Return the values of `formula` on the rows of `X`, with bounded memory."""
    blocks = [X[start : start + BLOCK_ROWS] for start in range(0, len(X), BLOCK_ROWS)]
    return np.concatenate([predict_formula(function_set, formula, block) for block in blocks])


def replace_zero_coefficients(formula: Array) -> Array:
    """Return a copy of `formula` with the same values, in which every trainable constant has a derivative."""
    formula = formula.copy()
    is_zero = (formula["is_trainable"] != 0) & (np.abs(formula["value"]) <= NEARLY_ZERO)
    formula["value"][is_zero] = _SMALLEST_COEFFICIENT
    return formula


class ConstantEstimator:
    """Fits constants by the Gauss–Newton method, reweighting the rows where the noise depends on the predictions.

    Args:
        data: All rows, with a weight of 0 for outliers.
    """

    def __init__(self, function_set: FunctionSet, data: Dataset, noise: NoiseModel) -> None:
        self._function_set = function_set
        self._data = data
        self._noise = noise

    def compute_weights(self, formula: Array) -> Array:
        """Return the inverse of each row's standard deviation under the predictions of `formula`, up to a factor."""
        y = self._data.y
        predictions = predict_in_blocks(formula, self._data.X, self._function_set) if self._noise.exponent else y
        return self._data.weights / self._noise.compute_scales(y, predictions)

    def create_evaluator(self, weights: Array, start: int = 0) -> FormulaEvaluator:
        """Return an evaluator of the loss under `weights`, on the block of rows that begins at index `start`."""
        rows = slice(start, start + BLOCK_ROWS)
        residual_loss = self._noise.create_loss(self._data.y[rows], weights[rows])
        return FormulaEvaluator(self._function_set, self._data.X[rows], residual_loss)

    def linearize(self, formula: Array, weights: Array) -> Linearization:
        """Return the least-squares problem of `formula` under `weights`."""
        formula = replace_zero_coefficients(formula)
        loss = 0.0
        r_factors = []
        for start in range(0, len(weights), BLOCK_ROWS):
            evaluator = self.create_evaluator(weights, start)
            tape = evaluator.tape
            index_parameters(tape, formula)
            nodes = tape.parameter_nodes[: tape.parameter_count].copy()
            loss += compute_loss(tape, formula)
            if loss == math.inf or check_domain(tape, formula) == DOMAIN_VIOLATION:
                return Linearization(nodes, np.zeros((1, len(nodes) + 1)), math.inf)
            compute_jacobian(tape, formula, False)
            columns = np.column_stack([evaluator.get_jacobian(formula), tape.residuals])
            r_factors.append(np.linalg.qr(columns, mode="r"))
        return Linearization(nodes, np.linalg.qr(np.vstack(r_factors), mode="r"), loss)

    def _take_step(self, formula: Array, weights: Array, current: Linearization) -> tuple[Array, Linearization] | None:
        """Return a formula with a lower loss than `current`, and its linearization; or None at the minimum."""
        jacobian, norms = normalize_columns(current.jacobian)
        step = np.linalg.lstsq(jacobian, current.residuals, rcond=RANK_TOLERANCE)[0]
        if np.sum(np.square(jacobian @ step)) <= _STEP_TOLERANCE**2 * current.loss / len(weights):
            return None
        for halving_count in range(_MAX_STEP_HALVINGS):
            candidate = formula.copy()
            for node, change in zip(current.nodes, step / norms / 2**halving_count, strict=True):
                set_constant(candidate, node, formula["value"][node] + change)
            linearization = self.linearize(candidate, weights)
            if linearization.loss < current.loss:
                return candidate, linearization
        return None

    def fit(self, formula: Array) -> Array:
        """Return `formula` with its constants fitted."""
        if not self._data.y.any():  # the search has found 0, which steps from `_SMALLEST_COEFFICIENT` only approach
            return formula
        weights = self.compute_weights(formula)
        current = self.linearize(formula, weights)
        iteration_count = min(_MAX_ITERATIONS, _MIN_ITERATIONS + _MAX_ROW_ITERATIONS // len(weights))
        for _ in range(iteration_count):
            improvement = self._take_step(formula, weights, current)
            if improvement is None:
                break
            formula, current = improvement
            new_weights = self.compute_weights(formula)
            if not np.array_equal(new_weights, weights):
                weights = new_weights
                current = self.linearize(formula, weights)
        return formula
