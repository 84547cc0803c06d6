import dataclasses
import re

import pytest
from ablation_suites import create_suites
from ablations import ABLATIONS

from semdeap.search.regression.config.solver import DEFAULT_CONFIG, SolverConfig


def list_sections(section):
    """Yield the dataclasses nested in `section`, at any depth."""
    for value in vars(section).values():
        if dataclasses.is_dataclass(value):
            yield value
            yield from list_sections(value)


def test_replace_settings_changes_only_named_settings():
    config = DEFAULT_CONFIG.replace_settings({"noise.outliers.min_row_count": 9, "symmetry.probability": 0.0})
    assert config.noise.outliers == dataclasses.replace(DEFAULT_CONFIG.noise.outliers, min_row_count=9)
    assert config.symmetry.probability == 0
    assert config.restarts == DEFAULT_CONFIG.restarts
    assert SolverConfig() == DEFAULT_CONFIG


@pytest.mark.parametrize("path", ["unknown", "symmetry.unknown", "symmetry.probability.unknown"])
def test_replace_settings_rejects_unknown_path(path):
    with pytest.raises(ValueError, match="has no setting 'unknown'"):
        DEFAULT_CONFIG.replace_settings({path: 0})


def test_every_setting_is_documented():
    for section in list_sections(DEFAULT_CONFIG):
        documented_names = set(re.findall(r"^ +(\w+):", section.__doc__, re.MULTILINE))
        assert set(vars(section)) <= documented_names, type(section)


@pytest.mark.parametrize("name", ABLATIONS)
def test_ablation_has_valid_nondefault_config_and_known_suite(name):
    assert ABLATIONS[name].config != DEFAULT_CONFIG
    assert create_suites()[ABLATIONS[name].suite]
