import pytest

from semdeap import InputError
from semdeap.errors import resolve_name
from semdeap.params.experiment_parser import create_experiment


@pytest.mark.parametrize(
    "key", ["checkpoint", "checkpoint.seconds", "mutation", "validation", "library.cases", "tournament.kind", "z"]
)
def test_unrelated_key_gets_no_suggestion(key):
    with pytest.raises(InputError, match=f"unknown key '{key}'; `semdeap list` prints all keys"):
        create_experiment({key: 1})


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("genrations", "generations"),
        ("max_detph", "max_depth"),
        ("tournament_size", "tournament.size"),
        ("turnament.sise", "tournament.size"),
        ("pop", "population"),
        ("threshold", "success.threshold"),
    ],
)
def test_misspelled_or_abbreviated_key_gets_suggestion(key, expected):
    with pytest.raises(InputError, match=f"did you mean '{expected}'"):
        create_experiment({key: 1})


def test_few_valid_names_are_listed_instead_of_suggestion():
    with pytest.raises(InputError, match=r"unknown column 'width'; valid names are weight, time$"):
        resolve_name("width", ["weight", "time"], "column")


def test_long_list_of_valid_names_is_truncated():
    with pytest.raises(InputError, match=r"x39 and 960 more$"):
        resolve_name("width", [f"x{index}" for index in range(1000)], "column")
