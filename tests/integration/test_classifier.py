"""`SemanticClassifier` and `semdeap fit` on class labels."""

import numpy as np
import pandas as pd
import pytest
from helpers import run_cli
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from semdeap import Model, SemanticClassifier


def compute_test_accuracies(X, y):
    """Return the accuracy of `SemanticClassifier` and that of logistic regression, on one split."""
    train_X, test_X, train_y, test_y = train_test_split(X, y, test_size=0.4, random_state=0, stratify=y)
    classifier = SemanticClassifier(max_generations=3, random_state=0).fit(train_X, train_y)
    assert max(program.size for program in classifier.model_.program.split()) <= 40
    baseline = make_pipeline(StandardScaler(), LogisticRegression()).fit(train_X, train_y)
    return classifier.score(test_X, test_y), baseline.score(test_X, test_y)


def make_rings():
    return datasets.make_circles(300, noise=0.1, factor=0.5, random_state=0)


def make_xor():
    X = np.random.default_rng(0).normal(size=(300, 2))
    return X, X[:, 0] * X[:, 1] > 0


@pytest.mark.parametrize("load_dataset", [datasets.load_wine, datasets.load_breast_cancer])
def test_accuracy_is_close_to_logistic_regression(load_dataset):
    accuracy, baseline_accuracy = compute_test_accuracies(*load_dataset(return_X_y=True))
    assert accuracy > baseline_accuracy - 0.04


@pytest.mark.parametrize("make_dataset", [make_rings, make_xor])
def test_accuracy_exceeds_logistic_regression_on_nonlinear_boundary(make_dataset):
    accuracy, baseline_accuracy = compute_test_accuracies(*make_dataset())
    assert accuracy > 0.95
    assert baseline_accuracy < 0.7


def test_predict_proba_matches_true_probabilities():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(3000, 3))
    probabilities = 1 / (1 + np.exp(1 - 2 * X[:, 0] * X[:, 1]))
    model = SemanticClassifier(max_generations=5, random_state=0).fit(X, generator.random(3000) < probabilities)
    assert np.abs(model.predict_proba(X)[:, 1] - probabilities).max() < 0.06
    assert "x2" not in model.formula_


def test_fit_command_treats_text_as_labels_and_export_predicts_same_classes(tmp_path):
    iris = datasets.load_iris()
    X = pd.DataFrame(iris.data, columns=list("abcd"))
    labels = iris.target_names[iris.target]
    X.assign(species=labels).to_csv(tmp_path / "iris.csv", index=False)
    options = "--target", "species", "--generations", 2, "-o", "model.json"
    output = run_cli("fit", "iris.csv", *options, cwd=tmp_path).stdout
    assert "score of [species = setosa] = " in output
    assert "30 held-out rows" in output
    model = Model.load(tmp_path / "model.json")
    assert (model.predict(X) == labels).mean() > 0.94
    export_namespace = {}
    exec(model.to_python(), export_namespace)
    assert export_namespace["predict"](*iris.data.T).tolist() == model.predict(X).tolist()


def test_passes_scikit_learn_estimator_checks(short_generations):
    expected_failures = {
        f"check_sample_weight_equivalence_on_{layout}_data": "a weight is a precision, not a number of repetitions"
        for layout in ("dense", "sparse")
    }
    check_estimator(SemanticClassifier(max_generations=1), expected_failed_checks=expected_failures)
