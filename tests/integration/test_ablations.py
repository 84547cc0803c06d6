import numpy as np
from ablations import ABLATIONS, create_regressor

from semdeap.search.regression.config.solver import DEFAULT_CONFIG


def test_estimator_subclass_fits_under_its_solver_config():
    X = np.linspace(1, 5, 40)[:, np.newaxis]
    y = 2 * X[:, 0] + np.random.default_rng(0).normal(0, 0.1, 40)
    y[3] = 100

    def find_outliers(config):
        return create_regressor(config, max_generations=1, random_state=0).fit(X, y).mistakes_.tolist()

    assert find_outliers(DEFAULT_CONFIG) == [3]
    assert find_outliers(ABLATIONS["outlier-detection"].config) == []
