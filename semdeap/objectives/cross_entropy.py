"""Cross-entropy in nats, for two classes (from log-odds) and for several (from softmax scores).

The kernels use the vectorizable `compute_exp` and `compute_log`, and the array forms use NumPy and SciPy, so the two
may differ in the last bit.
"""

import numpy as np

from semdeap.jit.arrays import Array, Floats2
from semdeap.jit.kernel import inline
from semdeap.numerics.vector_math import compute_exp, compute_log


@inline
def compute_softplus(x: float) -> float:
    """Return `log(1 + exp(x))` without overflow."""
    return (x if x > 0 else 0.0) + compute_log(1 + compute_exp(-abs(x)))


@inline
def compute_cross_entropy(log_odds: float, probability: float) -> float:
    """Return the cross-entropy of the predicted `log_odds` against a target `probability` between 0 and 1."""
    return compute_softplus(log_odds) - probability * log_odds


@inline
def compute_label_cross_entropy(log_odds: float, is_positive: bool) -> float:
    """Return the cross-entropy of `log_odds` against a hard label, without cancellation for confident predictions."""
    return compute_softplus(-log_odds if is_positive else log_odds)


@inline
def compute_case_softmax_cross_entropy(scores: Floats2, case: int, true_class: int, max_score: float) -> float:
    """Return the softmax cross-entropy of one case.

    Args:
        scores: Unnormalized log-probabilities, of shape (class count, case count).
        case: The column of `scores`.
        true_class: The row of the case's label.
        max_score: The maximum of that column, which is subtracted to prevent overflow.
    """
    normalizer = 0.0
    for class_index in range(len(scores)):
        normalizer += compute_exp(scores[class_index, case] - max_score)
    return max_score - scores[true_class, case] + compute_log(normalizer)


def compute_cross_entropies(log_odds: Array, probabilities: Array) -> Array:
    """Return the elementwise cross-entropy of `log_odds` against the target `probabilities`."""
    return np.logaddexp(0, log_odds) - probabilities * log_odds


def compute_softmax_cross_entropies(scores: Array, labels: Array) -> tuple[Array, Array]:
    """Return each sample's softmax cross-entropy, and its gradient with respect to `scores`.

    Args:
        scores: Unnormalized log-probabilities, of shape (sample count, class count).
        labels: Class indices, of shape (sample count,).

    Returns:
        The losses, shaped like `labels`, and the gradient, shaped like `scores`.
    """
    from scipy import special  # slow to import, and the GP engine does not need it

    log_probabilities = special.log_softmax(scores, axis=1)
    losses = -log_probabilities[np.arange(len(labels)), labels]
    gradient = np.exp(log_probabilities) - np.eye(scores.shape[1])[labels]
    return losses, gradient
