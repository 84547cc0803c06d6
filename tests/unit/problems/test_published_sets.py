"""The expected sets are those of McDermott et al. (2012), as in ECJ's benchmark.params."""

import numpy as np
import pytest
from scipy import special

from semdeap import InputError
from semdeap.config.settings import Settings
from semdeap.params.experiment_parser import create_experiment
from semdeap.primitives.built_in import SPECIALIZED_PRIMITIVES
from semdeap.problems.benchmarks import load_benchmark
from semdeap.search.gp.primitive_set import build_primitive_set

KOZA = {"add", "sub", "mul", "div", "sin", "cos", "exp", "log"}
VLADISLAVLEVA = {"add", "sub", "mul", "div", "square", "pow", "add_constant", "mul_constant"}


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("nguyen/9", KOZA),
        ("pagie/1", KOZA),
        ("feynman/I.14.4", KOZA),
        ("keijzer/7", {"add", "mul", "reciprocal", "neg", "sqrt"}),
        ("korns/1", KOZA | {"square", "pow3", "sqrt", "tan", "tanh"}),
        *((f"vladislavleva/{number}", VLADISLAVLEVA) for number in (4, 5, 8)),
        *((f"vladislavleva/{number}", VLADISLAVLEVA | {"exp", "exp_neg"}) for number in (1, 6)),
        *((f"vladislavleva/{number}", VLADISLAVLEVA | {"exp", "exp_neg", "sin", "cos"}) for number in (2, 3, 7)),
    ],
)
def test_suite_has_published_functions(problem, expected):
    pset = build_primitive_set(load_benchmark(problem), Settings())
    assert {primitive.name for primitive in pset.primitives[pset.ret]} == expected


def test_solver_refuses_specialized_primitive_before_any_run():
    with pytest.raises(InputError, match="'reciprocal', which only genetic programming"):
        create_experiment({"problems": "R1", "setups": "FIT", "primitives.real": ["add", "reciprocal"]})


@pytest.mark.parametrize(
    ("name", "reference"),
    {
        "reciprocal": np.reciprocal,
        "pow3": lambda a: np.power(a, 3),
        "exp_neg": lambda a: 1 / np.exp(a),
        "expit": special.expit,
        "sub_expit": lambda a, b: a - special.expit(b),
        "add_constant": np.add,
        "mul_constant": np.multiply,
    }.items(),
)
def test_specialized_primitive_has_consistent_value_inverse_and_derivative(name, reference):
    primitive = SPECIALIZED_PRIMITIVES[name]
    point = np.array([-1.3, 0.7][: primitive.arity])
    output = primitive(*point)
    assert output == pytest.approx(reference(*point), rel=1e-14)
    for position, step in enumerate(1e-6 * np.eye(primitive.arity)):
        difference_quotient = (reference(*point + step) - reference(*point - step)) / 2e-6
        assert primitive.slope(output, position, *point) == pytest.approx(difference_quotient, rel=1e-6)
        assert primitive.inverse(output, position, *point + 1e6 * step) == pytest.approx(point[position])
