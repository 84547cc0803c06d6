import math

import numpy as np
import pytest

from semdeap.objectives.residuals import ResidualLoss
from semdeap.search.regression.optimization.constants import ConstantOptimizer, optimize_constants
from semdeap.search.regression.optimization.evaluator import FormulaEvaluator
from semdeap.search.regression.optimization.pruning import NO_PARAMETER, prune_parameters
from unit.search.regression.formula_helpers import FUNCTION_SET, X, evaluate_with_python, parse_text


def fit_and_prune(target_text, text):
    """Return the formula `text`, fitted to a noisy target and pruned within twice its loss, and the pruned index."""
    y = evaluate_with_python(target_text) + np.random.default_rng(0).normal(0, 0.01, len(X))
    evaluator = FormulaEvaluator(FUNCTION_SET, X, ResidualLoss.create_squared(y, np.ones(len(X))))
    optimizer = ConstantOptimizer.create(evaluator.tape, 0.0)
    formula = parse_text(text)
    loss = optimize_constants(optimizer, formula, 50, math.inf)
    _, pruned_parameter = prune_parameters(optimizer, formula, loss, 2 * loss, NO_PARAMETER)
    return formula, pruned_parameter


def test_pruning_fixes_exponent_at_half_integer():
    formula, pruned_parameter = fit_and_prune("2.3*a**1.5", "2*a**1.3")
    _, term, factor = formula
    assert pruned_parameter == 1
    assert factor["value"] == 1.5
    assert not factor["is_trainable"]
    assert term["value"] == pytest.approx(2.3, rel=0.01)


def test_pruning_keeps_parameters_that_the_data_requires():
    formula, pruned_parameter = fit_and_prune("2.3*a**1.27", "2*a**1.3")
    assert pruned_parameter == NO_PARAMETER
    assert formula["is_trainable"].sum() == 2
