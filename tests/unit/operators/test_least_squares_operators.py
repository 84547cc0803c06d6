"""TUNE, LDO and their damped step, against SciPy and NumPy."""

import numpy as np
import pytest
from helpers import EngineFixture
from scipy.optimize import curve_fit

from semdeap import SemanticTree
from semdeap.numerics.levenberg_marquardt import compute_damped_step, form_normal_equations

INPUT_NODE = 1


def compute_squared_error(fixture, tree):
    return np.square(fixture.evaluate_with_deap(tree) - fixture.target).sum()


def test_tune_reaches_scipy_optimum():
    def compute_model(x, a, b, c):
        return a * np.sin(b * x) + np.exp(c * x)

    fixture = EngineFixture("F06")
    tree = SemanticTree.from_string("add(mul(1.5, sin(mul(0.8, ARG0))), exp(mul(0.2, ARG0)))", fixture.pset)
    (child,) = fixture.decode_trees(fixture.apply_operator("TUNE", [fixture.codec.encode(tree)], tries=100))
    _, _, info, *_ = curve_fit(
        compute_model, np.ravel(fixture.cases), fixture.target, (1.5, 0.8, 0.2), full_output=True
    )
    assert compute_squared_error(fixture, child) == pytest.approx(np.square(info["fvec"]).sum(), rel=0.02)


def test_ldo_adds_best_least_squares_term():
    fixture = EngineFixture("F06")
    residuals = fixture.target - np.ravel(fixture.cases)
    squared_errors = [
        np.linalg.lstsq(outputs[:, np.newaxis], residuals)[1]
        for _, outputs in fixture.build_reference_library()
        if np.abs(outputs).max() < 1e15
    ]
    (child,) = fixture.decode_trees(fixture.apply_operator("LDO", [INPUT_NODE], tries=1))
    assert compute_squared_error(fixture, child) == pytest.approx(np.concatenate(squared_errors).min())


@pytest.mark.parametrize("use_dual_form", [False, True])
@pytest.mark.parametrize("parameter_count", [3, 12])
def test_damped_step_solves_marquardt_equations(parameter_count, use_dual_form):
    damping = 0.01
    augmented_jacobian = np.random.default_rng(0).normal(size=(parameter_count + 1, 7))
    step = np.empty(parameter_count)
    compute_damped_step(form_normal_equations(augmented_jacobian, use_dual_form), damping, step)
    jacobian = augmented_jacobian[:-1]
    residuals = augmented_jacobian[-1]
    normal_matrix = jacobian @ jacobian.T
    expected = np.linalg.solve(normal_matrix + damping * np.diag(np.diag(normal_matrix)), jacobian @ residuals)
    assert step == pytest.approx(expected)
