"""The symbolic regression solver as a scikit-learn regressor and classifier."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, check_X_y, validate_data

from semdeap.errors import InputError
from semdeap.fitting.columns import holds_numbers, infer_encodings
from semdeap.fitting.solver import MAX_CLASSES, FitOptions, FitResult, Solver
from semdeap.fitting.training_range import TrainingRange
from semdeap.fitting.validation import check_sample_weight, normalize_column_names
from semdeap.jit.arrays import Array
from semdeap.primitives.primitive import Primitive
from semdeap.programs.durations import convert_durations
from semdeap.programs.encoding import encode_columns
from semdeap.programs.model import Model
from semdeap.programs.program import Program
from semdeap.search.interface import Budget
from semdeap.search.regression.config.solver import DEFAULT_CONFIG, SolverConfig
from semdeap.search.regression.dataset import TrainingData
from semdeap.search.regression.result import TargetResult

_MAX_SEED = 2**31 - 1
_CALLER_STACK_LEVEL = 4  # from a `_warn_*` function, past `_fit_model` and `fit`, to the user's code


def _has_non_numeric_column(X: Any) -> bool:
    """Return whether `X` is a DataFrame with a column of categories, dates or durations."""
    return isinstance(X, pd.DataFrame) and not all(holds_numbers(column) for _, column in X.items())


def _warn_of_unknown_functions(solver: Solver) -> None:
    """Warn of each searched part in the form of `solver` that has the name of a standard mathematical function."""
    if solver.form_names is None:
        return
    for name in solver.form_names.parts:
        if hasattr(math, name) or hasattr(special, name):
            message = f"'{name}' is not a primitive, so the form has it as a part to search for"
            warnings.warn(message, stacklevel=_CALLER_STACK_LEVEL)


def _warn_of_undetermined_constants(fit: FitResult) -> None:
    """Warn of the constants in `fit` that are not identifiable, and name their combinations that are."""
    for result in fit.target_results:
        names = [constant.name for constant in result.constants if constant.error == math.inf]
        if not names:
            continue
        message = f"the data does not determine {', '.join(names)}"
        if result.combinations:
            message += f", but only {', '.join(combination.name for combination in result.combinations)}"
        warnings.warn(message, stacklevel=_CALLER_STACK_LEVEL)


def _list_simpler_models(model: Model) -> list[Model]:
    """Return the models on the Pareto front of `model` that have fewer nodes than it, smallest first."""
    min_size = model.shortest
    sizes = sorted({entry.program.size for entry in model.front})
    candidates = [model.at_most(size) for size in sizes if size >= min_size]
    return [candidate for candidate in candidates if candidate.size < model.size]


class _SemanticEstimator(BaseEstimator):
    """The parameters, input validation, fitting and exports that both estimators share."""

    _solver_config: ClassVar[SolverConfig] = DEFAULT_CONFIG  # a subclass may override it, as the ablations do

    # The state of a warm start.
    _target_results: list[TargetResult]
    _signature: tuple[Any, ...]  # the primitives, form, targets and classes that those results refer to
    _warm_start_count: int  # since the last cold start; it offsets the seed

    def __init__(
        self,
        max_seconds: float = 10.0,
        max_generations: int | None = None,
        primitives: Sequence[str | Primitive] | None = None,
        random_state: Any = None,
        *,
        noise: str = "auto",
        max_size: int | None = None,
        form: str | None = None,
        start: Sequence[str] | str | None = None,
        n_jobs: int | None = 1,
        warm_start: bool = False,
    ) -> None:
        self.max_seconds = max_seconds
        self.max_generations = max_generations
        self.primitives = primitives
        self.random_state = random_state
        self.noise = noise
        self.max_size = max_size
        self.form = form
        self.start = start
        self.n_jobs = n_jobs
        self.warm_start = warm_start

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = self.max_generations is None
        return tags

    @property
    def _is_warm_start(self) -> bool:
        """Whether the next fit continues from the previous one."""
        return self.warm_start and hasattr(self, "model_")

    def _get_column_names(self) -> tuple[str, ...]:
        """Return the feature names of the validated inputs, or x0, x1, … if they have none."""
        if hasattr(self, "feature_names_in_"):
            return tuple(self.feature_names_in_)
        return tuple(f"x{index}" for index in range(self.n_features_in_))

    def _validate_training_data(self, X: Any, y: Any, **check_options: Any) -> tuple[Model, Array, Array]:
        """Validate and encode `X` and `y`. `check_options` are passed to `check_X_y`.

        Returns:
            A model with the columns and their encodings and a placeholder program, then `X` and `y` as arrays.
        """
        X = normalize_column_names(X)
        reset = not self._is_warm_start
        encodings = () if reset else self.model_.encodings
        if encodings or _has_non_numeric_column(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = pd.DataFrame(X).set_axis(self._get_column_names(), axis=1)
            encodings = encodings or infer_encodings(frame)
            X, y = check_X_y(encode_columns(frame, encodings), y, estimator=self, **check_options)
        else:
            X, y = validate_data(self, convert_durations(X), y, reset=reset, dtype=np.float64, **check_options)
        return Model(Program.parse("0"), self._get_column_names(), encodings=encodings), X, y

    def _fit_model(self, model_template: Model, X: Array, y: Array, sample_weight: Array | None) -> FitResult:
        """Run the solver for the columns, targets and classes of `model_template`, and set the fitted attributes."""
        budget = Budget(self.max_generations, self.max_seconds if self.max_generations is None else None)
        options = FitOptions(self.primitives, self.noise, self.max_size, self.form, self.start, self.n_jobs)
        solver = Solver(model_template, options, self._solver_config)
        _warn_of_unknown_functions(solver)
        seed = check_random_state(self.random_state).randint(_MAX_SEED)
        signature = (solver.formula_signature, model_template.targets, model_template.classes)
        if not self._is_warm_start:
            previous_results = []
            self._warm_start_count = 0
        elif signature == self._signature:
            previous_results = self._target_results
            self._warm_start_count += 1
        else:
            raise InputError("a warm start needs the same primitives, form, targets and classes as the fit before it")

        fit = solver.fit(TrainingData(X, y, sample_weight), budget, seed + self._warm_start_count, previous_results)
        if self.form is not None:
            _warn_of_undetermined_constants(fit)

        self._training_range = TrainingRange.from_inputs(X if sample_weight is None else X[sample_weight > 0])
        self._target_results = fit.target_results
        self._signature = signature
        self.model_: Model = fit.model
        self.formula_ = fit.model.formula
        self.size_ = fit.model.size
        self.front_ = fit.build_front_table()
        self.constants_ = fit.build_constants_table()
        self.simpler_ = _list_simpler_models(fit.model)
        return fit

    def _encode_inputs(self, X: Any) -> Array:
        """Return `X` as a matrix with a column for each input of the model."""
        X = normalize_column_names(X)
        if not self.model_.encodings:
            return validate_data(self, convert_durations(X), dtype=np.float64, reset=False)
        validate_data(self, X, reset=False, skip_check_array=True)
        frame = pd.DataFrame(X).set_axis(self.model_.columns, axis=1)
        for encoding in self.model_.encodings:
            if encoding.level is None and frame[encoding.column].isna().any():
                raise InputError(f"column '{encoding.column}' has a missing value, NaN")
        return encode_columns(frame, self.model_.encodings)

    def _compute_outputs(self, X: Any) -> Array:
        """Return the formulas' finite values on `X`, with a column for each."""
        check_is_fitted(self)
        return self._training_range.compute_outputs(self.model_, self._encode_inputs(X))

    def to_sympy(self, protected: bool = False) -> Any:
        """Return the fitted formula as a SymPy expression. See `Model.to_sympy` for `protected`."""
        check_is_fitted(self)
        return self.model_.to_sympy(protected)

    def to_latex(self) -> str:
        """Return the fitted formula as LaTeX. See `Model.to_latex`."""
        check_is_fitted(self)
        return self.model_.to_latex()

    def to_python(self) -> str:
        """Return the source of a Python module that computes the fitted formula. See `Model.to_python`."""
        check_is_fitted(self)
        return self.model_.to_python()


class SemanticRegressor(RegressorMixin, _SemanticEstimator):
    """Symbolic regression: fits a short formula to each target. A truth table gets an exact Boolean formula.

    Args:
        max_seconds: The time limit of the whole fit, excluding compilation. An exact formula ends the search early.
        max_generations: A generation limit that replaces `max_seconds`, and makes the fit reproducible.
        primitives: Names, which replace the default set, and `Primitive` objects, which are added to it.
        random_state: A seed, a `RandomState` or None, as elsewhere in scikit-learn.
        noise: The noise model: "absolute", "relative", "counts" or "robust". "auto" selects it from the data.
        max_size: The maximum number of nodes in a formula.
        form: The formula's structure, such as `"a*f(T) + b"`, with constants to fit and parts to search for.
        start: One or more initial formulas.
        n_jobs: The number of cores that search in parallel; -1 for all.
        warm_start: Whether another call of `fit` continues from the formulas of the previous one.

    Attributes:
        formula_: The formula in infix notation, with a DataFrame's column names.
        size_: Its number of nodes.
        constants_: A DataFrame of each fitted constant's `value`, at full precision, and standard `error`. The error
            is infinite where the data determines only a combination of constants, which then has its own row.
        noise_: The name of the noise model that was used, or a list of names for several targets.
        mistakes_: The indices of the rows that were excluded as outliers, or a list of such arrays for several targets.
        front_: The Pareto front: a DataFrame of the most accurate formula of each size. `model_.at_most(size)`
            selects one.
        model_: The formula and the front as a `Model`, which can be saved and exported.
        simpler_: The models on the front that are smaller than `model_`.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for a formula that predicts `y` from `X`.

        Args:
            X: An array or a DataFrame of shape (rows, features). A DataFrame may have categories, dates and durations.
            y: The targets, of shape (rows,) or (rows, targets).
            sample_weight: The reciprocal of each row's variance, up to a common factor.
        """
        target_names = tuple(str(name) for name in getattr(normalize_column_names(y), "columns", ()))
        model_template, X, y = self._validate_training_data(X, convert_durations(y), y_numeric=True, multi_output=True)
        y = np.asarray(y, float)
        self._target_shape = y.shape[1:]
        is_multi_output = y.size > len(y)
        if is_multi_output:
            default_names = tuple(f"y{index}" for index in range(y.shape[1]))
            model_template = replace(model_template, target=target_names or default_names)
        results = self._fit_model(model_template, X, y, check_sample_weight(sample_weight, len(X))).target_results
        is_robust = self.noise == "robust"
        noise_names = ["robust" if is_robust or result.outliers else result.noise_name for result in results]
        outliers = [np.array(result.outliers, int) for result in results]
        self.noise_: Any = noise_names if is_multi_output else noise_names[0]
        self.mistakes_: Any = outliers if is_multi_output else outliers[0]
        return self

    def predict(self, X: Any) -> Array:
        """Return the predictions for `X`, with as many dimensions as the training targets had.

        On a row where the formula is undefined, it is evaluated at the nearest point of the training range.
        """
        return self._compute_outputs(X).reshape(-1, *self._target_shape)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² of the predictions for `X`. Durations in `y` are converted to seconds, which `predict` returns."""
        return super().score(X, convert_durations(y), sample_weight)


class SemanticClassifier(ClassifierMixin, _SemanticEstimator):
    """Symbolic classification: fits a formula to the log-odds of the second of two classes, or one for each of more.

    It has the arguments and attributes of `SemanticRegressor`, but by default a formula has at most 40 nodes.

    Args:
        class_weight: "balanced", or a weight for each class, as elsewhere in scikit-learn.
    """

    def __init__(
        self,
        max_seconds: float = 10.0,
        max_generations: int | None = None,
        primitives: Sequence[str | Primitive] | None = None,
        random_state: Any = None,
        *,
        noise: str = "auto",
        max_size: int | None = None,
        form: str | None = None,
        start: Sequence[str] | str | None = None,
        n_jobs: int | None = 1,
        warm_start: bool = False,
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        super().__init__(
            max_seconds,
            max_generations,
            primitives,
            random_state,
            noise=noise,
            max_size=max_size,
            form=form,
            start=start,
            n_jobs=n_jobs,
            warm_start=warm_start,
        )
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for formulas that predict the labels `y` from `X`.

        Args:
            X: An array or a DataFrame of shape (rows, features). A DataFrame may have categories, dates and durations.
            y: The labels, of shape (rows,).
            sample_weight: Each row's weight, up to a common factor. Weighting a whole class shifts its log-odds.
        """
        model_template, X, y = self._validate_training_data(X, y)
        check_classification_targets(y)
        classes, class_indices = np.unique(y, return_inverse=True)
        if not 1 < len(classes) <= MAX_CLASSES:
            raise InputError(f"y has {len(classes):,} class(es), and it needs from 2 to {MAX_CLASSES}")
        weights = check_sample_weight(sample_weight, len(X))
        if self.class_weight is not None:
            class_weights = compute_sample_weight(self.class_weight, y)
            weights = check_sample_weight(class_weights if weights is None else class_weights * weights, len(X))
        self._fit_model(replace(model_template, classes=tuple(classes.tolist())), X, class_indices, weights)
        self.classes_ = classes
        self.noise_ = "labels"
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return the class probabilities for `X`, of shape (rows, classes), in the order of `classes_`."""
        scores = self._compute_outputs(X)
        return self.model_.compute_probabilities(scores if scores.shape[1] > 1 else scores[:, 0])

    def predict(self, X: Any) -> Array:
        """Return the most probable class for each row of `X`."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]
