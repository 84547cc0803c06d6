"""The built-in benchmark suites match their published definitions."""

import math

import numpy as np
import pytest
import sympy

from semdeap.problems.benchmarks import BENCHMARK_GROUPS, BENCHMARKS, load_benchmark

SUITE_SIZES = {"nguyen": 12, "keijzer": 15, "korns": 15, "vladislavleva": 8, "pagie": 1, "feynman": 120}

# By benchmark: the formula, the count and range of the training cases, and the count and range of the test cases.
PUBLISHED_DEFINITIONS = {
    "nguyen/5": (lambda x: math.sin(x * x) * math.cos(x) - 1, 20, (-1, 1), 1000, (-1, 1)),
    "nguyen/7": (lambda x: math.log((x + 1) * (x * x + 1)), 20, (0, 2), 1000, (0, 2)),
    "nguyen/11": (math.pow, 100, (0, 1), 1000, (0, 1)),
    "keijzer/1": (lambda x: 0.3 * x * math.sin(math.tau * x), 21, (-1, 1), 2001, (-1, 1)),
    "keijzer/5": (lambda x, y, z: 30 * x * z / (x - 10) / y / y, 1000, (-1, 2), 10_000, (-1, 2)),
    "keijzer/6": (lambda x: float(sympy.harmonic(int(x))), 50, (1, 50), 120, (1, 120)),
    "keijzer/9": (math.asinh, 101, (0, 100), 1001, (0, 100)),
    "keijzer/14": (lambda x, y: 8 / (2 + x * x + y * y), 20, (-3, 3), 601**2, (-3, 3)),
    "korns/5": (lambda *x: 3 + 2.13 * math.log(x[4]), 10_000, (-50, 50), 10_000, (-50, 50)),
    "korns/12": (
        lambda *x: 2 - 2.1 * math.cos(9.8 * x[0]) * math.sin(1.3 * x[4]),
        10_000,
        (-50, 50),
        10_000,
        (-50, 50),
    ),
    "vladislavleva/1": (
        lambda x, y: math.exp(-((x - 1) ** 2)) / (1.2 + (y - 2.5) ** 2),
        100,
        (0.3, 4),
        2025,
        (-0.2, 4.2),
    ),
    "vladislavleva/4": (lambda *x: 10 / (5 + math.dist(x, [3] * 5) ** 2), 1024, (0.05, 6.05), 5000, (-0.25, 6.35)),
    "pagie/1": (lambda x, y: x**4 / (x**4 + 1) + y**4 / (y**4 + 1), 676, (-5, 5), 1000, (-5, 5)),
    "feynman/I.6.2": (lambda s, t: math.exp(-t * t / s / s / 2) / math.sqrt(math.tau) / s, 1000, (1, 3), 1000, (1, 3)),
    "feynman/I.14.4": (lambda k, x: k * x * x / 2, 1000, (1, 5), 1000, (1, 5)),
}


def check_cases(X, y, formula, expected_count, input_range):
    """Assert that the cases `X` and `y` follow `formula`, and cover `input_range` to within a quarter at both ends."""
    low, high = input_range
    margin = (high - low) / 4
    assert len(y) == expected_count
    assert low <= X.min() < low + margin
    assert high - margin < X.max() <= high
    np.testing.assert_allclose(y[:200], [formula(*row) for row in X[:200].tolist()], rtol=1e-11, atol=1e-14)


def decode_little_endian(bits):
    """Return the integer that each row of `bits` encodes, least significant bit first."""
    return bits @ (1 << np.arange(bits.shape[1]))


@pytest.mark.parametrize("name", PUBLISHED_DEFINITIONS)
def test_cases_match_published_definition(name):
    formula, training_count, training_range, test_count, test_range = PUBLISHED_DEFINITIONS[name]
    problem = load_benchmark(name)
    check_cases(problem.X, problem.y, formula, training_count, training_range)
    check_cases(*problem.test, formula, test_count, test_range)


def test_suites_have_published_sizes():
    assert {suite: len(BENCHMARK_GROUPS[suite]) for suite in SUITE_SIZES} == SUITE_SIZES


@pytest.mark.parametrize("suite", SUITE_SIZES)
def test_targets_are_finite_and_not_constant(suite):
    for name in BENCHMARK_GROUPS[suite]:
        assert load_benchmark(name).y.std() > 0, name


def test_feynman_input_names_differ_from_primitive_names():
    input_names = {input_name for name in BENCHMARK_GROUPS["feynman"] for input_name in BENCHMARKS[name].inputs}
    assert input_names.isdisjoint({"add", "exp", "log", "sin"})


@pytest.mark.parametrize(("operation", "bit_count"), [("ADD", 3), ("MUL", 3), ("MUL", 4)])
def test_circuit_is_complete_little_endian_truth_table(operation, bit_count):
    problem = load_benchmark(f"circuit/{operation}{bit_count}")
    a, b, carry = map(decode_little_endian, np.hsplit(problem.X, [bit_count, 2 * bit_count]))
    has_carry = operation == "ADD"
    expected = a + b + carry if has_carry else a * b
    np.testing.assert_array_equal(decode_little_endian(problem.y), expected)
    assert len(np.unique(problem.X, axis=0)) == 2 ** (2 * bit_count + has_carry)
    assert problem.inputs[0] == "b0"
