import numpy as np
import pytest
from deap import base
from helpers import create_arithmetic_pset
from scipy.special import expit
from sklearn import metrics

import semdeap
from semdeap import InputError, Problem, Program, SemanticTree
from semdeap.objectives.losses import LOSSES

X = np.linspace(-1.1, 2, 21)
REFERENCE_LOSSES = {
    "manhattan": lambda y, outputs: np.abs(y - outputs).sum(),
    "euclidean": lambda y, outputs: np.linalg.norm(y - outputs),
    "mae": metrics.mean_absolute_error,
    "mse": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "nrmse": lambda y, outputs: np.sqrt(1 - metrics.r2_score(y, outputs)),
    "log-loss": lambda y, outputs: metrics.log_loss(y, expit(outputs)),
    "error-rate": lambda y, outputs: 1 - metrics.accuracy_score(y == y.max(), outputs > 0),
}


def create_target(loss_name):
    return np.where(np.sin(3 * X) > 0, 7, 3) if LOSSES[loss_name].is_classification else np.exp(X)


def compute_error(text, y, fitness):
    pset = create_arithmetic_pset()
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, X, y, fitness=fitness)
    return toolbox.semanticError(SemanticTree.from_string(text, pset))[0]


@pytest.mark.parametrize("name", LOSSES)
def test_toolbox_error_matches_scikit_learn(name):
    y = create_target(name)
    assert compute_error("sub(mul(x, x), x)", y, name) == pytest.approx(REFERENCE_LOSSES[name](y, X * X - X))


@pytest.mark.parametrize("name", LOSSES)
def test_best_error_of_run_matches_scikit_learn(name):
    y = create_target(name)
    best, logbook = semdeap.run(Problem(X, y), "X+RDO 0.5", fitness=name, population=30, generations=3)
    outputs = semdeap.evaluate(Program.parse(str(best)), {"x0": X})
    assert min(logbook.select("best_error")) == pytest.approx(REFERENCE_LOSSES[name](y, outputs), rel=1e-6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"problem": "R1", "fitness": "log-loss"}, "requires class labels"),
        ({"problem": "NPAR4", "scaling": True}, "for real problems"),
        ({"problem": "R1", "fitness": "rmes"}, "did you mean 'rmse'"),
    ],
)
def test_unknown_or_incompatible_loss_raises_input_error(keys, message):
    with pytest.raises(InputError, match=message):
        semdeap.run(**keys)


@pytest.mark.parametrize(
    ("fitness", "exception_type"),
    [
        pytest.param(lambda outputs, y: {}[0], KeyError, id="raises"),
        pytest.param(lambda outputs, y: outputs, InputError, id="returns an array"),
    ],
)
def test_failure_of_user_loss_propagates_to_caller(fitness, exception_type):
    pset = create_arithmetic_pset()
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, X, X, fitness=fitness)
    with pytest.raises(exception_type):
        toolbox.semanticError(SemanticTree.from_string("x", pset))
