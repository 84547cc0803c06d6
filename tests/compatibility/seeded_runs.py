"""Short seeded runs that cover every operator, the search's options and the solver.

`PYTHONPATH=tests python -m compatibility.seeded_runs` records their digests in seeded_digests.json.
"""

import hashlib
import json
from functools import partial
from pathlib import Path

import numba
import numpy as np
from scipy import linalg

import semdeap
from semdeap.operators.registry import OPERATORS

DIGEST_PATH = Path(__file__).with_name("seeded_digests.json")
PLATFORM_KEY = "platform"

_REAL_PROBLEM = "R0"
_BOOLEAN_PROBLEM = "IMAJ5"
_LARGE_PROBLEM = {"name": "large", "formula": "a*b + a/(1 + b)", "inputs": {"a": [1, 5], "b": [0, 3]}, "rows": 200}
_CONSTANT_TUNING_OPERATORS = ("LDO", "TUNE")


def compute_digest(*values):
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


def compute_platform_digest():
    """Return a digest of results that depend on the CPU's vector width and on the builds of NumPy and LAPACK."""
    matrix = np.random.default_rng(0).normal(size=(301, 7))
    vectorized_sum = numba.njit(fastmath={"reassoc", "contract"})(_sum_squares)(matrix.ravel())
    solutions = [solve(matrix[:, 1:], np.exp(matrix[:, 0]))[0].tolist() for solve in (np.linalg.lstsq, linalg.lstsq)]
    return compute_digest(vectorized_sum, solutions, (matrix.T @ matrix).tolist())


def _sum_squares(values):
    total = 0.0
    for index in range(len(values)):
        total += values[index] * values[index]
    return total


def _evolve(problems, setup, **keys):
    """Return the best program and the mean size in each generation, for each of `problems`."""
    results = []
    for problem in problems:
        best, logbook = semdeap.run(problem, setup, **{"population": 40, "generations": 6, **keys})
        text = best.text() if isinstance(best, semdeap.Program) else str(best)
        results.append((text, logbook.select("mean_size")))
    return results


def _fit(target_function, row_count=120, input_count=3, noise=0.02, outlier_count=0, generations=3, **options):
    """Return the solver's formula and predictions for a noisy sample of `target_function`."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 3, (row_count, input_count))
    y = target_function(*X.T)
    if y.dtype == float:
        y = y + noise * y.std() * rng.normal(size=y.shape)
        y[:outlier_count] *= 10
        model = semdeap.SemanticRegressor(max_generations=generations, random_state=0, **options).fit(X, y)
        return str(model.formula_), model.predict(X).tolist()
    model = semdeap.SemanticClassifier(max_generations=generations, random_state=0, **options).fit(X, y)
    return model.predict_proba(X).tolist()


def _define_run(setup, problems=(_REAL_PROBLEM,), **keys):
    return partial(_evolve, problems, setup, **keys)


_BOTH_DOMAINS = (_REAL_PROBLEM, _BOOLEAN_PROBLEM)

PORTABLE_RUNS = {
    **{name: partial(_evolve, _BOTH_DOMAINS, name) for name in OPERATORS if name not in _CONSTANT_TUNING_OPERATORS},
    "SLIM": _define_run("SLIM"),
    "semantic initialization": _define_run("SEM|X", _BOTH_DOMAINS),
    "ptc2": _define_run("X", initialization="ptc2"),
    "lexicase": _define_run("X", (_BOOLEAN_PROBLEM,), selection="lexicase"),
    "epsilon-lexicase": _define_run("X", selection="epsilon-lexicase"),
    "double tournament": _define_run("X", selection="double-tournament"),
    "nsga2": _define_run("X+M 0.3", survival="nsga2"),
    "islands": _define_run("X", islands__count=2, islands__interval=2),
    "library constants": _define_run("RDO", library__constants=True),
    "library candidates": _define_run("RDO", library__candidates=3),
    "circuit": _define_run("GDO", ("circuit/ADD2",), max_depth=100, success__shrink=50),
    "FIT truth table": lambda: [semdeap.run(problem, "FIT")[0].text() for problem in ("NPAR5", "IMUX6")],
}

# These add floating-point numbers in an order that depends on the platform, or draw their cases with NumPy.
PLATFORM_DEPENDENT_RUNS = {
    **{name: _define_run(f"X+{name} 0.5", constants__ephemeral=True) for name in _CONSTANT_TUNING_OPERATORS},
    "scaling": _define_run("M+RDO 0.5", scaling=True, fitness="rmse"),
    "scaled library": _define_run("RDO", library__scaled=True),
    "many cases": _define_run("X+RDO 0.5", (_LARGE_PROBLEM,)),
    "case sampling": _define_run("X+RDO 0.5", (_LARGE_PROBLEM,), cases__sample=0.2),
    "FIT exact": partial(_fit, lambda a, b, c: a * np.sin(2 * b) / (1 + c**2), noise=0.0),
    "FIT noisy": partial(_fit, lambda a, b, c: 3 * a / (0.7 + a) + np.exp(-1.3 * b * c), generations=8),
    "FIT outliers": partial(_fit, lambda a, b, c: 2.5 * a**1.5 + b, outlier_count=4, generations=5),
    "FIT many terms": partial(_fit, lambda *x: sum(map(np.sin, np.multiply(x, x[::-1]))), 600, 6, 0.2, generations=5),
    "FIT form": partial(_fit, lambda a, b, c: 2 * np.exp(-0.4 * a), form="A*exp(-k*x0)", generations=1),
    "FIT two targets": partial(_fit, lambda a, b, c: np.column_stack([a * b, a / c]), generations=1),
    "FIT classes": partial(_fit, lambda a, b, c: np.digitize(a * b + np.sin(9 * c), [2, 4]), generations=1),
}

if __name__ == "__main__":
    digests = {name: compute_digest(run()) for name, run in (PORTABLE_RUNS | PLATFORM_DEPENDENT_RUNS).items()}
    digests[PLATFORM_KEY] = compute_platform_digest()
    DIGEST_PATH.write_text(json.dumps(digests, indent=2) + "\n")
