import numpy as np
import pytest
from scipy import optimize, special
from sklearn import metrics

from semdeap.objectives.cross_entropy import (
    compute_case_softmax_cross_entropy,
    compute_cross_entropies,
    compute_cross_entropy,
    compute_label_cross_entropy,
    compute_softmax_cross_entropies,
)

SCORES = np.random.default_rng(0).normal(size=(6, 3))
LABELS = np.array([0, 1, 2, 2, 1, 0])


def test_binary_cross_entropy_matches_scikit_learn():
    log_odds = SCORES[:, 0]
    labels = LABELS % 2
    expected = metrics.log_loss(labels, special.expit(log_odds))
    assert compute_cross_entropies(log_odds, labels).mean() == pytest.approx(expected)


@pytest.mark.parametrize("log_odds", [-800.0, -2.0, 0.0, 0.5, 800.0])
@pytest.mark.parametrize("label", [0.0, 1.0])
def test_binary_kernels_match_array_form(log_odds, label):
    expected = compute_cross_entropies(np.array(log_odds), np.array(label))
    assert compute_cross_entropy(log_odds, label) == pytest.approx(expected)
    assert compute_label_cross_entropy(log_odds, bool(label)) == pytest.approx(expected)


def test_softmax_cross_entropy_matches_scikit_learn():
    losses, _ = compute_softmax_cross_entropies(SCORES, LABELS)
    assert losses.mean() == pytest.approx(metrics.log_loss(LABELS, special.softmax(SCORES, axis=1)))


def test_softmax_gradient_matches_finite_differences():
    def compute_total_loss(flat_scores):
        return compute_softmax_cross_entropies(flat_scores.reshape(SCORES.shape), LABELS)[0].sum()

    _, gradient = compute_softmax_cross_entropies(SCORES, LABELS)
    assert gradient.ravel() == pytest.approx(optimize.approx_fprime(SCORES.ravel(), compute_total_loss), abs=1e-5)


def test_softmax_kernel_matches_array_form():
    losses, _ = compute_softmax_cross_entropies(SCORES, LABELS)
    for case, label in enumerate(LABELS.tolist()):
        loss = compute_case_softmax_cross_entropy(SCORES.T.copy(), case, label, SCORES[case].max())
        assert loss == pytest.approx(losses[case])
