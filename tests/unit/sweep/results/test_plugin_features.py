"""Static analysis of plugins."""

import pytest

from semdeap.plugins import Plugin
from semdeap.sweep.results.plugin_features import may_set_attributes

pytestmark = pytest.mark.usefixtures("restore_imports")


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("individual.age = 0", True),
        ("individual.age += 1", True),
        ("setattr(individual, 'age', 0)", True),
        ("individual[0].value += individual.height", False),
        ("del individual.fitness.values", False),
    ],
)
def test_attribute_assignment_is_detected(write_file, tmp_path, statement, expected):
    write_file(f"def mutate(individual):\n    {statement}", "user_main.py")
    assert may_set_attributes(Plugin.from_target("P", "user_main:mutate", tmp_path)) is expected
