"""Evaluation of trees on data other than the full set of fitness cases. Each evaluator caches a secondary engine."""

import random
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from semdeap.engine.scoring import compute_population_case_errors
from semdeap.errors import MAX_QUOTED_LENGTH, InputError
from semdeap.jit.arrays import Array
from semdeap.objectives.objective import ObjectiveConfig
from semdeap.toolbox.problem import Registration, validate_pset_cases
from semdeap.trees.codec import Codec
from semdeap.trees.entries import Tree


class NewInputEvaluator:
    """Evaluates trees on arbitrary input rows, such as a test set.

    Args:
        registration: The problem, which provides the primitive set.
        main_codec: The codec of the problem's engine.
    """

    def __init__(self, registration: Registration, main_codec: Codec) -> None:
        self._registration = registration
        self._main_codec = main_codec
        self._inputs = np.empty(0)  # the rows of the latest call
        self._codec: Codec | None = None  # for an engine on `_inputs`

    def compute_outputs(self, tree: Tree, X: Any) -> Array:
        """Return the output of `tree` for each row of `X`."""
        if not isinstance(X, Sized) or not len(X):
            raise InputError(f"X must have one or more rows, but it is {repr(X)[:MAX_QUOTED_LENGTH]}")
        self._main_codec.validate(tree)
        inputs, dummy_target = validate_pset_cases(self._registration.pset, X, np.zeros(len(X)))
        if self._codec is None or not np.array_equal(self._inputs, inputs):
            registration = self._registration._replace(
                inputs=inputs, target=dummy_target, objective_config=ObjectiveConfig()
            )
            self._codec = Codec(registration.create_engine())
            self._inputs = inputs
        engine = self._codec.engine
        if engine.should_collect_garbage():
            engine.clear_programs()
        # A plain list is encoded, so that `tree` keeps the symbols that it has cached for the main engine.
        return engine.get_semantics(self._codec.encode(list(tree)))


class SampleEvaluator:
    """Evaluates trees on a random sample of the fitness cases, for down-sampled lexicase selection.

    Args:
        main_codec: The codec of the engine that holds all cases.
    """

    def __init__(self, main_codec: Codec) -> None:
        self._main_codec = main_codec
        self._sample_fraction: float | None = None  # of the latest call
        self._codec = main_codec  # for an engine of that sample size

    def compute_case_errors(self, trees: Sequence[Tree], sample_fraction: float) -> Array:
        """Return the errors of `trees` on a new sample of the cases, with shape (trees, sampled cases).

        The sample holds `sample_fraction` of the cases of nonzero weight. No other case is evaluated.
        """
        main_engine = self._main_codec.engine
        if sample_fraction != self._sample_fraction:
            sample_engine = main_engine.create_sample_engine(sample_fraction)
            self._codec = self._main_codec if sample_engine is main_engine else Codec(sample_engine)
            self._sample_fraction = sample_fraction
        engine = self._codec.engine
        case_count = engine.domain.cases
        if engine is not main_engine:
            included_cases = main_engine.domain.list_included_cases()
            indices = sorted(random.sample(range(len(included_cases)), case_count))
            engine.clear_programs()
            engine.load_cases(main_engine, included_cases[indices])
        roots = np.array([[self._codec.encode(tree)] for tree in trees], np.int32)
        errors = np.empty((len(roots), case_count))
        engine.call_kernel(compute_population_case_errors, engine.workspace, roots, errors)
        return errors
