"""Validation of the keys for baselines and evaluation budgets."""

import pytest

from semdeap import InputError
from semdeap.params.experiment_parser import read_experiment


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("setups: FIT\npopulation: 9", "not genetic programming"),
        ("setups: X+FIT 0.5", "cannot be mixed"),
        ("setups: {name: a, estimator: 'sklearn.linear_model:Ridge', arguments: {beta: 1}}", "beta"),
        ("setups: {name: a, estimator: 'collections:Counter'}", "fit and predict"),
        ("problems: keijzer/6\ncases.each_run: true", "not drawn at random"),
        ("problems: R1\nsuccess.shrink: 9", "Boolean"),
        ("islands.migrants: 3", "islands.count is 1"),
        ("max_evaluations: 20", "first generation"),
    ],
)
def test_inconsistent_study_is_rejected(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_experiment(write_file(text))
