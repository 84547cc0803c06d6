"""The solver's losses, expressed as residuals that a least-squares method can minimize."""

import math

from semdeap.jit.arrays import Array, Floats
from semdeap.jit.kernel import inline, inline_fastmath, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.linalg import compute_dot_product
from semdeap.numerics.vector_math import compute_exp, compute_log
from semdeap.objectives.cross_entropy import compute_cross_entropy

# The values of `ResidualLoss.loss_type`.
SQUARED_LOSS = 0
ROBUST_LOSS = 1
LOGISTIC_LOSS = 2

_MIN_LABEL_VARIANCE = 1e-6  # keeps a Pearson residual finite where the predicted probability is 0 or 1


class ResidualLoss(Struct):
    """A loss on fixed targets, with a residual for each row.

    Attributes:
        loss_type: `SQUARED_LOSS`, whose residual is `r = weight * (target - prediction)`; `ROBUST_LOSS`, whose
            residual is `scale * asinh(r / scale)`; or `LOGISTIC_LOSS`, the deviance, with Pearson residuals.
        targets: Shape (rows,). For the logistic loss, the probability of label 1.
        weights: Shape (rows,). The inverse of each row's standard deviation, up to a factor.
        scale: For the robust loss, the weighted residual beyond which it grows only logarithmically.
        offset: For the logistic loss, the amount by which a prediction exceeds the log-odds.
    """

    loss_type: int
    targets: Floats
    weights: Floats
    scale: float
    offset: float

    @classmethod
    def create_squared(cls, y: Array, weights: Array) -> ResidualLoss:
        """Return the weighted sum of squared errors on the targets `y`."""
        return cls(loss_type=SQUARED_LOSS, targets=y.copy(), weights=weights.copy())

    @classmethod
    def create_robust(cls, y: Array, weights: Array, scale: float) -> ResidualLoss:
        """Return a loss on `y` that is quadratic up to about `scale`, so that no row dominates it."""
        return cls(loss_type=ROBUST_LOSS, targets=y.copy(), weights=weights.copy(), scale=scale)

    @classmethod
    def create_logistic(cls, probabilities: Array, weights: Array, offset: float) -> ResidualLoss:
        """Return the deviance of a logistic model, which is twice its cross-entropy with `probabilities`."""
        return cls(loss_type=LOGISTIC_LOSS, targets=probabilities.copy(), weights=weights.copy(), offset=offset)


@inline_fastmath
def _sum_values(values: Floats) -> float:
    """Return the sum of `values`, in an order that vectorizes."""
    total = 0.0
    for index in range(len(values)):
        total += values[index]
    return total


@inline
def _compute_squared_loss(loss: ResidualLoss, predictions: Floats, residuals: Floats, derivatives: Floats) -> float:
    """Implement `compute_residuals` for `SQUARED_LOSS`."""
    targets = loss.targets
    weights = loss.weights
    for row in range(len(residuals)):
        weight = weights[row]
        residuals[row] = weight * (targets[row] - predictions[row])
        derivatives[row] = weight
    return compute_dot_product(residuals, residuals)


@inline
def _compute_robust_loss(loss: ResidualLoss, predictions: Floats, residuals: Floats, derivatives: Floats) -> float:
    """Implement `compute_residuals` for `ROBUST_LOSS`."""
    targets = loss.targets
    weights = loss.weights
    scale = loss.scale
    for row in range(len(residuals)):
        weight = weights[row]
        scaled_error = weight * (targets[row] - predictions[row]) / scale
        hypotenuse = math.sqrt(1 + scaled_error * scaled_error)
        # This is asinh, in a form that vectorizes.
        residuals[row] = scale * math.copysign(compute_log(abs(scaled_error) + hypotenuse), scaled_error)
        derivatives[row] = weight / hypotenuse
    return compute_dot_product(residuals, residuals)


@inline
def _compute_logistic_loss(loss: ResidualLoss, predictions: Floats, residuals: Floats, derivatives: Floats) -> float:
    """Implement `compute_residuals` for `LOGISTIC_LOSS`: return the deviance, and store Pearson residuals."""
    targets = loss.targets
    weights = loss.weights
    offset = loss.offset
    # The rows' deviances are stored first and summed separately, so that both loops vectorize.
    for row in range(len(residuals)):
        cross_entropy = compute_cross_entropy(predictions[row] - offset, targets[row])
        residuals[row] = 2 * weights[row] * weights[row] * cross_entropy
    deviance = _sum_values(residuals)
    for row in range(len(residuals)):
        weight = weights[row]
        probability = 1 / (1 + compute_exp(offset - predictions[row]))
        std = math.sqrt(probability * (1 - probability) + _MIN_LABEL_VARIANCE)
        residuals[row] = weight * (targets[row] - probability) / std
        derivatives[row] = weight * std
    return deviance


@kernel
def compute_residuals(loss: ResidualLoss, predictions: Floats, residuals: Floats, derivatives: Floats) -> float:
    """Return the value of `loss` for `predictions`, or infinity if it is not finite.

    Args:
        predictions: Shape (rows,).
        residuals: Output of shape (rows,).
        derivatives: Output of shape (rows,): the negated derivative of each residual by its prediction.
    """
    if loss.loss_type == SQUARED_LOSS:
        value = _compute_squared_loss(loss, predictions, residuals, derivatives)
    elif loss.loss_type == ROBUST_LOSS:
        value = _compute_robust_loss(loss, predictions, residuals, derivatives)
    else:
        value = _compute_logistic_loss(loss, predictions, residuals, derivatives)
    return value if value < math.inf else math.inf
