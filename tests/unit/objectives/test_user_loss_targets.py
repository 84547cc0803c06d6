"""The effective target and the case weights that are inferred from a user's fitness function."""

from functools import partial

import numpy as np
import pytest
from deap import base
from helpers import create_arithmetic_pset
from scipy import stats
from sklearn import metrics

import semdeap
from semdeap.objectives.loss_probing import estimate_case_weights

X = np.linspace(0.2, 2, 12)


def compute_unexplained_variance(outputs, y):
    return 1 - stats.pearsonr(outputs, y)[0] ** 2


@pytest.mark.parametrize("options", [{"scaling": True}, {"fitness": compute_unexplained_variance}])
def test_scale_invariant_objective_targets_inverse_linear_fit(options):
    pset = create_arithmetic_pset()
    y = 100 + 5 * X**3
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, X, y, **options)
    desired = toolbox.desiredSemantics(semdeap.SemanticTree.from_string("mul(x, x)", pset), 0)
    scale, offset = np.polyfit(X * X, y, 1)
    np.testing.assert_allclose(desired.values, (y - offset) / scale)


@pytest.mark.parametrize(
    "loss", [metrics.max_error, metrics.root_mean_squared_error, partial(metrics.mean_pinball_loss, alpha=0.9)]
)
def test_unweighted_loss_has_no_estimated_case_weights(loss):
    assert estimate_case_weights(lambda outputs, y: loss(y, outputs), X) is None
