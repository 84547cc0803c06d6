"""A user's `Primitive` that contains lambdas survives pickling, alone and inside an estimator."""

import math
import pickle
import sys

import joblib
import numpy as np
import pytest
from helpers import run_process
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import semdeap

X = np.linspace(-2, 2, 30)[:, np.newaxis]
Y = 2 * X[:, 0] ** 3 + 1

# The function refers back to its primitive.
PICKLING_SCRIPT = """
import pickle
import semdeap
def add_arity(x):
    return x + PRIMITIVE.arity
PRIMITIVE = semdeap.Primitive(add_arity, 1, lambda desired, position, x: desired - 1)
with open("primitive.pickle", "wb") as file:
    pickle.dump(PRIMITIVE, file)
"""


def cube(x):
    return x * x * x


CUBE = semdeap.Primitive(cube, 1, inverse=lambda desired, position, x: math.cbrt(desired))  # as in the manual


@pytest.fixture(scope="module")
def estimator():
    regressor = semdeap.SemanticRegressor(
        max_generations=1, primitives=[CUBE], random_state=0, form="a*cube(x0) + b", warm_start=True
    )
    return regressor.fit(X, Y)


def test_unpickled_estimator_predicts(estimator):
    loaded_estimator = pickle.loads(pickle.dumps(estimator))
    assert "cube(" in loaded_estimator.formula_
    assert loaded_estimator.predict([[3.0]]) == pytest.approx([55])


def test_estimator_from_joblib_file_continues_warm_start(estimator, tmp_path):
    joblib.dump(estimator, tmp_path / "model.joblib")
    loaded_estimator = joblib.load(tmp_path / "model.joblib")
    assert loaded_estimator.fit(X, Y + 1).predict([[3.0]]) == pytest.approx([56])


def test_cross_validation_runs_in_worker_processes(estimator):
    with joblib.parallel_config(backend="multiprocessing"):  # it uses plain pickle, unlike the default backend
        assert cross_val_score(clone(estimator), X, Y, cv=2, n_jobs=2) == pytest.approx([1, 1])


def test_primitive_defined_in_main_module_loads_in_another_process(tmp_path):
    run_process(sys.executable, "-c", PICKLING_SCRIPT, cwd=tmp_path)
    primitive = pickle.loads((tmp_path / "primitive.pickle").read_bytes())
    assert primitive(2) == 3
    assert primitive.inverse(3, 0, 0) == 2
