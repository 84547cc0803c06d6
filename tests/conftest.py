import gc
import signal

import pytest
import warm
from hypothesis import settings

import semdeap

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
gc.set_threshold(100_000)  # imports and the compiler create millions of long-lived objects
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start with it ignored


@pytest.fixture
def write_file(tmp_path):
    def write_to_tmp_path(text, name="sweep.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write_to_tmp_path


@pytest.fixture
def stub_savefig(monkeypatch):
    """Skip the rendering of figures, in this process and in the commands of `run_cli`."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", warm.write_placeholder_figure)
    monkeypatch.setenv(warm.STUB_SAVEFIG_VARIABLE, "1")


@pytest.fixture
def short_generations(monkeypatch):
    """Make the estimators' generations 25 times shorter, for tests of the interface that fit a hundred times."""
    config = semdeap.SemanticRegressor._solver_config.replace_settings({"scheduler.slice_work": 1_000_000})
    for estimator_class in (semdeap.SemanticRegressor, semdeap.SemanticClassifier):
        monkeypatch.setattr(estimator_class, "_solver_config", config)
