"""`Solver`: fits a formula for each target or class of a table, and assembles the results into a `Model`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from semdeap.errors import InputError, resolve_name
from semdeap.jit.arrays import Array
from semdeap.objectives.noise import NOISE_NAMES, LabelNoise
from semdeap.primitives.built_in import BUILT_IN_PRIMITIVES
from semdeap.primitives.primitive import Primitive
from semdeap.programs.model import Model
from semdeap.programs.model_file import Alternative
from semdeap.programs.numeric import evaluate, name_inputs
from semdeap.programs.program import Program
from semdeap.search.boolean.search import has_boolean_primitive
from semdeap.search.interface import Budget
from semdeap.search.regression.config.solver import DEFAULT_CONFIG, SolverConfig
from semdeap.search.regression.dataset import TrainingData
from semdeap.search.regression.expression.parser import FormNames
from semdeap.search.regression.multi_output import MultiOutputSearch
from semdeap.search.regression.result import FittedConstant, TargetResult
from semdeap.search.regression.search import FormulaSearch
from semdeap.search.solver_choice import TruthTablePolicy, solve_truth_table
from semdeap.settings_schema import resolve_job_count

MAX_MAGNITUDE = 1e100  # of a number in the data, so that squares and their sums stay finite
MAX_CLASSES = 100  # a target with more distinct labels is probably an identifier or a number


@dataclass(frozen=True)
class FitOptions:
    """The user's options for a fit. They are the parameters of `SemanticRegressor`, where `jobs` is `n_jobs`."""

    primitives: Sequence[str | Primitive] | str | None = None
    noise: str = "auto"
    max_size: int | None = None
    form: str | None = None
    start: Sequence[str] | str | None = None
    jobs: int | None = 1


class FitResult(NamedTuple):
    """A fitted model, and the solver's result for each of its outputs."""

    model: Model
    target_results: list[TargetResult]

    def _concatenate_tables(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        """Return the outputs' `tables` as one, whose first index level is the output if there are several."""
        if len(tables) == 1:
            return tables[0]
        return pd.concat(tables, keys=self.model.classes or self.model.targets, names=["output"])

    def build_front_table(self) -> pd.DataFrame:
        """Return the size, error and text of each formula on the Pareto front, and whether it is the selected one."""
        tables = []
        for result in self.target_results:
            rows = [
                (program.size, error, replace(self.model, program=program).formula, program == result.program)
                for program, error in result.front
            ]
            tables.append(pd.DataFrame(rows, columns=["size", "error", "formula", "chosen"]))
        return self._concatenate_tables(tables)

    def build_constants_table(self) -> pd.DataFrame:
        """Return the value and standard error of each constant, and then of each identifiable combination, by name."""
        tables = []
        for result in self.target_results:
            table = pd.DataFrame(result.constants + result.combinations, columns=FittedConstant._fields)
            tables.append(table.set_index("name").astype(float))
        return self._concatenate_tables(tables)


def _check_magnitudes(training_data: TrainingData) -> None:
    """Raise `InputError` if `training_data` has a number beyond `MAX_MAGNITUDE`."""
    magnitude = max(np.abs(training_data.X).max(), np.abs(training_data.y).max())
    if magnitude > MAX_MAGNITUDE:
        raise InputError(f"the data has a number of magnitude {magnitude:g}, beyond ±{MAX_MAGNITUDE:g}; rescale it")


def _check_form_constants(constant_names: Sequence[str], model_template: Model) -> None:
    """Raise `InputError` if one of a form's `constant_names` is a column, which must then be an encoded one."""
    for name in constant_names:
        if name in model_template.columns:
            inputs = [f"[{encoding.name}]" for encoding in model_template.encodings if encoding.column == name]
            raise InputError(f"the form has the column '{name}', which is not numeric; write {' or '.join(inputs)}")


class Solver:
    """Fits formulas to a table, by the truth-table solver or by symbolic regression.

    The training data's `y` has a column for each target, or else holds the index of each row's class.

    Args:
        model_template: A model with the table's columns, targets and classes. Its program is ignored.
        options: The user's options.
        config: The settings of symbolic regression.

    Raises:
        InputError: If `options` are invalid, or do not suit `model_template`.
    """

    def __init__(self, model_template: Model, options: FitOptions, config: SolverConfig = DEFAULT_CONFIG) -> None:
        options = replace(options, noise=resolve_name(options.noise, NOISE_NAMES, "noise model"))
        self._model_template = model_template
        self._options = options
        self._class_count = len(model_template.classes)
        self._has_gates = has_boolean_primitive(options.primitives)

        noise = options.noise
        max_size = options.max_size
        if self._class_count:
            if noise != "auto":
                raise InputError(f"noise must be 'auto' for class labels, not {noise!r}")
            noise = LabelNoise.name
            if max_size is None and not options.form:
                max_size = config.size.max_class_size
        self._search = FormulaSearch(
            inputs=list(model_template.names.values()),
            primitives=None if self._has_gates else options.primitives,
            noise=noise,
            max_size=max_size,
            form=options.form,
            start=options.start,
            jobs=resolve_job_count(options.jobs),
            config=config,
        )
        self._multi_output_search = MultiOutputSearch(self._search, self._class_count)
        _check_form_constants(self._search.specification.constant_names, model_template)

    @property
    def form_names(self) -> FormNames | None:
        """How the names in the form were interpreted, or None without a form."""
        return self._search.form_names

    @property
    def formula_signature(self) -> list[str]:
        """The functions and the form that the symbols in a result's formulas refer to. A warm start needs the same."""
        return [*(function.name for function in self._search.function_set.functions), str(self._options.form)]

    def _select_truth_table_policy(self) -> TruthTablePolicy:
        """Return when the options and the classes allow an exact Boolean formula."""
        options = self._options
        needs_regression = options.form or options.start or options.noise != "auto" or self._class_count > 2
        if self._has_gates:
            if needs_regression:
                raise InputError(
                    "Boolean primitives need a truth table, so they cannot be combined with form, start, noise or "
                    "more than two classes"
                )
            return TruthTablePolicy.ALWAYS
        if needs_regression or options.primitives:
            return TruthTablePolicy.NEVER
        return TruthTablePolicy.IF_COMPRESSIBLE if self._class_count else TruthTablePolicy.IF_POSSIBLE

    def _fit_truth_table(self, training_data: TrainingData, budget: Budget, seed: int) -> list[TargetResult] | None:
        """Return an exact result for each output, or None if `training_data` is to get symbolic regression."""
        options = self._options
        policy = self._select_truth_table_policy()
        if training_data.sample_weight is not None:
            training_data = training_data.select_rows(training_data.sample_weight > 0)
        programs = solve_truth_table(training_data.X, training_data.y, policy, options.primitives, budget, seed)
        if not programs:
            return None
        size = max(program.size for program in programs)
        if options.max_size and size > options.max_size:
            raise InputError(f"the truth table's shortest exact formula has {size} nodes, over {options.max_size}")
        return [TargetResult(program, front=((program, 0.0),), is_exact=True) for program in programs]

    def _assemble_model(self, results: list[TargetResult]) -> FitResult:
        """Return the model whose outputs are `results`."""
        front = tuple(
            Alternative(output, program, error)
            for output, result in enumerate(results)
            for program, error in result.front
        )
        used_names = {step.name for entry in front for step in entry.program.steps}
        user_primitives = tuple(
            function
            for function in self._search.function_set.functions
            if function.name in used_names and function not in BUILT_IN_PRIMITIVES.values()
        )
        model = replace(
            self._model_template,
            program=Program.joined([result.program for result in results]),
            boolean=results[0].noise is None,
            primitives=user_primitives,
            front=front,
        )
        return FitResult(model, results)

    def fit(
        self, training_data: TrainingData, budget: Budget, seed: int, previous_results: Sequence[TargetResult] = ()
    ) -> FitResult:
        """Fit all outputs within `budget`. For a warm start, each continues from its entry of `previous_results`."""
        _check_magnitudes(training_data)
        results = self._fit_truth_table(training_data, budget, seed)
        if results is None:
            results = self._multi_output_search.fit_outputs(training_data, budget, seed, previous_results)
        return self._assemble_model(results)

    def fit_with_holdout(
        self, training_data: TrainingData, is_holdout: Array, budget: Budget, seed: int
    ) -> tuple[FitResult, FitResult]:
        """Search without the rows of the mask `is_holdout`. Return that fit, and its formulas refitted to all rows.

        A truth table is searched again if the first fit is wrong on a held-out row.
        """
        _check_magnitudes(training_data)
        search_budget = budget
        if budget.seconds:
            refit_seconds = self._multi_output_search.estimate_refit_seconds(training_data, budget.seconds)
            search_budget = replace(budget, seconds=budget.seconds - refit_seconds)
        train_only_fit = self.fit(training_data.select_rows(~is_holdout), search_budget, seed)
        if not train_only_fit.model.boolean:
            results = self._multi_output_search.refit_outputs(
                train_only_fit.target_results, training_data, budget, seed
            )
            return train_only_fit, self._assemble_model(results)
        outputs = evaluate(train_only_fit.model.program, name_inputs(training_data.X))
        if (outputs.ravel() == training_data.y.ravel()).all():
            return train_only_fit, train_only_fit
        return train_only_fit, self.fit(training_data, budget, seed)
