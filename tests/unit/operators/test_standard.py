import pytest

from unit.operators.reference import assert_matches_reference, attempt_crossover, attempt_mutation


@pytest.mark.parametrize(
    ("name", "attempt"), [("X", attempt_crossover), ("GPX", attempt_crossover), ("M", attempt_mutation)]
)
def test_standard_operator_matches_reference(fixture, name, attempt):
    def breed_children(rules, *parents):
        _, children = attempt(fixture, rules, *parents)
        return children

    assert_matches_reference(fixture, name, breed_children, max_depth=5)
