"""The cache directory depends on everything that changes the generated code, and on nothing else."""

import numpy as np
import pytest
from numba.core import config

from semdeap.jit.cache import get_cache_directory


@pytest.fixture
def set_environment_variable(monkeypatch):
    yield monkeypatch.setenv
    monkeypatch.undo()
    config.reload_config()


@pytest.mark.parametrize(
    ("name", "value"),
    [("NUMBA_BOUNDSCHECK", "1"), ("NUMBA_OPT", "max"), ("NUMBA_LOOP_VECTORIZE", "0"), ("NUMBA_DEBUGINFO", "1")],
)
def test_code_generation_setting_changes_cache_directory(set_environment_variable, name, value):
    default_directory = get_cache_directory()
    set_environment_variable(name, value)
    assert get_cache_directory() != default_directory


def test_numpy_version_changes_cache_directory(monkeypatch):
    default_directory = get_cache_directory()
    monkeypatch.setattr(np, "__version__", "99.0")
    assert get_cache_directory() != default_directory


def test_runtime_setting_keeps_cache_directory(set_environment_variable):
    default_directory = get_cache_directory()
    set_environment_variable("NUMBA_THREADING_LAYER", "workqueue")
    assert get_cache_directory() == default_directory
