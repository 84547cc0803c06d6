"""Adapter that runs a scikit-learn estimator through the `Search` interface."""

import copy
import operator
import time
from typing import Any

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.numerics.rng import seed_global_generators
from semdeap.objectives.losses import Loss
from semdeap.plugins import Plugin, get_signature_parameters
from semdeap.problems.problem import Problem
from semdeap.search.interface import Budget, Result
from semdeap.search.scoring import score_predictor

_MIN_PROBABILITY = 1e-15  # keeps the cross-entropy of a confident misclassification finite
_RANDOM_STATE_LIMIT = 2**31  # some estimators store `random_state` in a signed 32-bit integer


def _predict_probabilities(model: Any, X: Array, labels: Array) -> Array:
    """Return the probability of each of the sorted `labels` for each row of `X`, with shape (rows, labels).

    Without `predict_proba`, predicted labels are one-hot encoded, and a regressor's prediction is interpolated
    between two labels.
    """
    if hasattr(model, "predict_proba"):
        probabilities = np.zeros((len(X), len(labels)))
        probabilities[:, labels.searchsorted(model.classes_)] = model.predict_proba(X)
        return probabilities
    if hasattr(model, "classes_") or len(labels) > 2:
        predictions = np.reshape(model.predict(X), (-1, 1))
        return (np.abs(predictions - labels) < 0.5).astype(float)
    positive_probability = np.interp(np.ravel(model.predict(X)), labels, (0, 1))
    return np.column_stack([1 - positive_probability, positive_probability])


def _predict_class_scores(model: Any, X: Array, labels: Array) -> Array:
    """Return the predictions of `model` in the format of a classifying program's outputs.

    That is the log-odds of the second of two `labels`, or else the log-probability of every label.
    """
    log_probabilities = np.log(_predict_probabilities(model, X, labels).clip(_MIN_PROBABILITY))
    if len(labels) > 2:
        return log_probabilities
    return log_probabilities[:, -1] - log_probabilities[:, 0]


class EstimatorSearch:
    """A `Search` that fits a new estimator in each run.

    Args:
        plugin: The estimator's class and its constructor arguments.
        size_attribute: Dotted path of the fitted estimator's node count, or "" if it has none.
        loss: The loss by which predictions are scored.
    """

    def __init__(self, plugin: Plugin, size_attribute: str, loss: Loss) -> None:
        self._plugin = plugin
        self._size_attribute = size_attribute
        self._loss = loss

    def run(self, problem: Problem, budget: Budget, seed: int) -> Result:
        """Fit and score the estimator on `problem`. `budget` is ignored: the estimator's arguments limit its work.

        `Result.cpu_seconds` is the CPU time of the process, because an estimator may start threads.
        """
        estimator_class = self._plugin.load_object()
        arguments = copy.deepcopy(dict(self._plugin.options))
        fit_arguments = {} if problem.weights is None else {"sample_weight": problem.weights}
        with seed_global_generators(seed):
            with self._plugin.attribute_errors():
                if "random_state" in get_signature_parameters(estimator_class):
                    arguments.setdefault("random_state", seed % _RANDOM_STATE_LIMIT)
                model = estimator_class(**arguments)
                start_time = time.process_time()
                model.fit(problem.X.copy(), problem.y.copy(), **fit_arguments)
                cpu_seconds = time.process_time() - start_time
                size = self._get_model_size(model)
            train_score, test_score = score_predictor(
                lambda X: self._predict_outputs(model, problem, X.copy()), problem, self._loss
            )
        return Result(None, size, train_score, test_score, cpu_seconds=cpu_seconds)

    def _predict_outputs(self, model: Any, problem: Problem, X: Array) -> Array:
        """Return the predictions of `model` for `X`, in the format of a program's outputs on `problem`."""
        with self._plugin.attribute_errors():
            if self._loss.is_classification and not problem.boolean and problem.outputs == 1:
                return _predict_class_scores(model, X, problem.values)
            predictions = np.asarray(model.predict(X), float).reshape(len(X), *problem.y.shape[1:])
        return predictions > 0.5 if problem.boolean else predictions

    def _get_model_size(self, model: Any) -> int | None:
        """Return the node count at the path `size_attribute` of `model`, or None if the path is empty."""
        value = model
        for name in filter(None, self._size_attribute.split(".")):
            value = value[name] if isinstance(value, dict) else getattr(value, name)
        return None if value is model else operator.index(value)
