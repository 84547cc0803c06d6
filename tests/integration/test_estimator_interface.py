"""The estimators' handling of scikit-learn's conventions, weights, durations and undefined predictions."""

import enum

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags
from sklearn.utils.class_weight import compute_sample_weight

from semdeap import InputError, Problem, SemanticClassifier, SemanticRegressor

X = np.random.default_rng(0).uniform(1, 5, (30, 2))


class Column(enum.StrEnum):
    MASS = "m"
    VOLUME = "v"


@pytest.mark.parametrize("names", [list(Column), [np.str_("m"), np.str_("v")]])
def test_column_names_may_be_subclasses_of_str(names):
    frame = pd.DataFrame(X, columns=pd.Index(names, dtype=object))
    regressor = SemanticRegressor(max_generations=1, random_state=0).fit(frame, X[:, 0] / X[:, 1])
    assert regressor.formula_ == "m/v"
    assert regressor.model_.predict(frame[names[::-1]]) == pytest.approx(X[:, 0] / X[:, 1])
    with pytest.raises(ValueError, match="same order"):
        regressor.predict(frame[names[::-1]])


@pytest.mark.parametrize("noise", ["labels", "stated"])
def test_internal_noise_model_is_rejected(noise):
    with pytest.raises(InputError, match=f"unknown noise model '{noise}'"):
        SemanticRegressor(noise=noise).fit(X, 3 * X[:, 0])


def test_sample_weight_is_routed_as_metadata():
    y = 3 * X[:, 0]
    weights = 1.0 * (np.arange(30) >= 15)
    with sklearn.config_context(enable_metadata_routing=True):
        regressor = SemanticRegressor(max_generations=1).set_fit_request(sample_weight=True)
        make_pipeline(regressor).fit(X, y * weights, sample_weight=weights)
        assert SemanticClassifier().set_fit_request(sample_weight=True)
    assert regressor.formula_ == "3*x0"


@pytest.mark.parametrize("estimator", [SemanticRegressor, SemanticClassifier])
def test_only_a_time_budget_is_non_deterministic(estimator):
    assert get_tags(estimator()).non_deterministic
    assert not get_tags(estimator(max_generations=1)).non_deterministic


@pytest.mark.parametrize(("form", "row", "nearest"), [("a*log(x0)", -2.0, 1.0), ("a/x0", 0.0, 1.0)])
def test_undefined_row_gets_the_nearest_point_of_the_training_range(form, row, nearest):
    x = np.linspace(1, 5, 20)[:, np.newaxis]
    regressor = SemanticRegressor(max_generations=1, form=form).fit(
        x, eval(form, {"a": 2, "x0": x[:, 0], "log": np.log})
    )
    with pytest.warns(RuntimeWarning, match="undefined on 1 row of X"):
        predictions = regressor.predict([[row], [9.0]])
    assert predictions.tolist() == regressor.predict([[nearest], [9.0]]).tolist()


def test_pole_inside_the_training_range_gets_a_finite_prediction():
    x = np.array([[-3.0], [-2], [-1], [1], [2], [4]])
    regressor = SemanticRegressor(max_generations=1, form="a/x0").fit(x, 2 / x[:, 0])
    with pytest.warns(RuntimeWarning, match="undefined"):
        assert np.isfinite(regressor.predict([[0.0]])).all()


def test_balanced_weights_only_shift_the_log_odds():
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(1000, 2))
    labels = generator.random(1000) < 1 / (1 + np.exp(4.6 - 1.6 * inputs[:, 0]))
    options = {"max_generations": 3, "random_state": 0}
    weighted = SemanticClassifier(**options).fit(inputs, labels, compute_sample_weight("balanced", labels))
    balanced = SemanticClassifier(**options, class_weight="balanced").fit(inputs, labels)
    coefficient, intercept = SemanticClassifier(**options).fit(inputs, labels).constants_["value"]
    expected = [coefficient, intercept - np.log(labels.mean() / (1 - labels.mean()))]
    assert weighted.formula_ == balanced.formula_
    assert balanced.size_ == 5
    assert balanced.constants_["value"].tolist() == pytest.approx(expected, abs=0.01)
    assert coefficient == pytest.approx(LogisticRegression().fit(inputs[:, :1], labels).coef_[0, 0], rel=0.1)


def test_class_weights_multiply_the_odds_of_several_classes():
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(900, 1))
    labels = (inputs * [-1, 0, 1] + generator.gumbel(size=(900, 3))).argmax(axis=1)
    unweighted, weighted = (
        SemanticClassifier(max_generations=1, random_state=0, class_weight=weights).fit(inputs, labels)
        for weights in (None, {0: 1, 1: 1, 2: 10})
    )
    ratios = (weighted.predict_proba([[0.0]]) / unweighted.predict_proba([[0.0]]))[0]
    assert ratios[2] / ratios[0] == pytest.approx(10, rel=0.25)


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_durations_are_seconds_in_a_target_an_array_and_a_problem(unit):
    seconds = np.arange(1.0, 21)
    durations = seconds.astype("timedelta64[s]").astype(f"timedelta64[{unit}]")
    column = durations[:, np.newaxis]
    regressor = SemanticRegressor(max_generations=1).fit(column, pd.Series(3 * durations))
    assert regressor.formula_ == "3*x0"
    assert regressor.score(column, 3 * durations) == 1
    assert regressor.model_.predict(column).tolist() == (3 * seconds).tolist()
    problem = Problem(pd.DataFrame({"t": durations, "x": seconds}), durations)
    assert problem.X.T.tolist() == [seconds.tolist()] * 2
    assert problem.y.tolist() == seconds.tolist()
