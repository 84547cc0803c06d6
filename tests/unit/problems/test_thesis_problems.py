import numpy as np
import oracle
import pytest

from semdeap.problems.benchmarks import BENCHMARK_GROUPS, load_benchmark


@pytest.mark.parametrize("name", BENCHMARK_GROUPS["thesis"])
def test_thesis_problem_matches_independent_definition(name):
    problem = load_benchmark(name)
    splits = {False: (problem.X, problem.y)}
    if problem.test:
        splits[True] = problem.test
    for is_test, (X, y) in splits.items():
        inputs, target = oracle.generate_cases(name, test=is_test)
        assert problem.inputs == tuple(inputs)
        np.testing.assert_array_equal(X, np.column_stack(list(inputs.values())))
        np.testing.assert_array_equal(y, target)
