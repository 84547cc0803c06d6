import numpy as np
import pytest

from semdeap.objectives.noise import list_noise_models
from semdeap.objectives.outliers import ClusterTest

ROW_COUNT = 200
PROCESSES = {
    "Gaussian": lambda generator: generator.normal(size=ROW_COUNT),
    "exponential": lambda generator: generator.exponential(size=ROW_COUNT),
    "log-normal": lambda generator: generator.lognormal(0, 1.5, ROW_COUNT),
    "Pareto": lambda generator: generator.pareto(1.5, ROW_COUNT),
    "rare counts": lambda generator: 1.0 * generator.poisson(0.1, ROW_COUNT),
    "mostly zero": lambda generator: generator.lognormal(7, 1, ROW_COUNT) * (generator.random(ROW_COUNT) < 0.1),
    "mostly a fee": lambda generator: 50 + generator.gamma(9, 99, ROW_COUNT) * (generator.random(ROW_COUNT) < 0.05),
}


def find_outliers(y, prediction, X=None):
    noise = list_noise_models("auto", y)[1]
    cluster_test = None if X is None else ClusterTest(X)
    weights = noise.fit_residuals(y, np.ones(len(y)), np.full(len(y), prediction), 1, cluster_test).weights
    return np.flatnonzero(weights == 0).tolist()


@pytest.mark.parametrize("name", PROCESSES)
def test_distribution_tail_is_rarely_flagged_as_outliers(name):
    generator = np.random.default_rng(0)
    targets = [PROCESSES[name](generator) for _ in range(100)]
    assert sum(bool(find_outliers(y, np.median(y))) for y in targets) <= 10


def test_scattered_recording_errors_are_detected():
    generator = np.random.default_rng(0)
    detection_count = 0
    for _ in range(100):
        y = generator.normal(size=ROW_COUNT)
        y[:8] += generator.choice([-1, 1], 8) * generator.uniform(10, 100, 8)
        detection_count += find_outliers(y, 0.0, generator.random((ROW_COUNT, 3))) == list(range(8))
    assert detection_count >= 95


@pytest.fixture
def clustered_residuals():
    """Return inputs, and a target whose residuals are large in one range of the second input."""
    generator = np.random.default_rng(0)
    X = generator.random((ROW_COUNT, 2))
    y = generator.normal(size=ROW_COUNT) * np.where(X[:, 1] > 0.93, 70, 1)
    return X, y


def test_large_residuals_clustered_in_input_range_are_not_outliers(clustered_residuals):
    X, y = clustered_residuals
    assert find_outliers(y, 0.0)
    assert not find_outliers(y, 0.0, X)


def test_missing_value_code_is_outlier_despite_clustered_residuals(clustered_residuals):
    X, y = clustered_residuals
    y[5] = -99999
    assert find_outliers(y, 0.0, X) == [5]
