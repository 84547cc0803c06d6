import numpy as np
from hypothesis import given, settings

from semdeap.objectives.residuals import ResidualLoss
from semdeap.search.regression.expression.nodes import TERM
from semdeap.search.regression.optimization.derivatives import compute_jacobian, index_parameters
from semdeap.search.regression.optimization.evaluator import FormulaEvaluator, predict_formula
from semdeap.search.regression.optimization.tape import compute_loss
from unit.search.regression.formula_helpers import FORMULA_TEXTS, FUNCTION_SET, X, assume_well_conditioned, parse_text

STEP = 1e-7


def predict_with_change(formula, node, change):
    changed = formula.copy()
    changed["value"][node] += change
    return predict_formula(FUNCTION_SET, changed, X)


@settings(max_examples=100)
@given(FORMULA_TEXTS.map("2.5*{}".format))
def test_jacobian_matches_central_differences(text):
    assume_well_conditioned(text)
    formula = parse_text(text)
    evaluator = FormulaEvaluator(FUNCTION_SET, X, ResidualLoss.create_squared(np.zeros(len(X)), np.ones(len(X))))
    tape = evaluator.tape
    compute_loss(tape, formula)
    assert index_parameters(tape, formula)
    compute_jacobian(tape, formula, False)
    for parameter, node in enumerate(tape.parameter_nodes[: tape.parameter_count]):
        is_relative = formula[node]["node_type"] == TERM
        change = STEP * formula[node]["value"] if is_relative else STEP
        difference = predict_with_change(formula, node, change) - predict_with_change(formula, node, -change)
        np.testing.assert_allclose(tape.jacobian[parameter], difference / (2 * STEP), rtol=1e-3, atol=1e-4)
