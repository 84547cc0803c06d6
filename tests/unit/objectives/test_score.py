import math

import numpy as np
import pytest
from helpers import ROOT
from sklearn import metrics

from semdeap.objectives.losses import LOSSES
from semdeap.objectives.objective import ObjectiveConfig
from semdeap.objectives.score import score_predictions
from semdeap.params.experiment_parser import create_experiment
from semdeap.sweep.run_group import RunGroup


@pytest.mark.parametrize("fitness", ["log-loss", "error-rate"])
@pytest.mark.parametrize("setup", ["X+RDO 0.5", {"name": "tree", "estimator": "sklearn.tree:DecisionTreeClassifier"}])
def test_run_on_labels_records_no_rmse_or_r2(setup, fitness):
    problem = {"name": "labels", "data": str(ROOT / "tests/data/two_labels.csv"), "target": "c", "holdout": 0.25}
    keys = {"population": 50, "generations": 5} if isinstance(setup, str) else {}
    experiment = create_experiment({"problems": problem, "setups": [setup], "fitness": fitness, **keys})
    row = RunGroup("labels", experiment.problems["labels"], experiment.setups[0], 1, 100).execute_run(0).row
    assert row["test_hits"] > 0
    assert not row.keys() & {"train_rmse", "test_rmse", "train_r2", "test_r2"}


def test_truth_values_keep_r2_under_error_rate():
    y = np.array([0.0, 1, 1, 0, 1])
    predictions = np.array([0.0, 1, 0, 0, 1])
    score = score_predictions(predictions, y, ObjectiveConfig(LOSSES["error-rate"]), boolean=True)
    assert (score.rmse, score.r2) == pytest.approx((math.sqrt(0.2), metrics.r2_score(y, predictions)))
