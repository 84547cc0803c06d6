"""Parses the key `problems`: benchmarks, tables, formulas and plugins."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from semdeap.errors import InputError, resolve_name
from semdeap.params.components import load_target
from semdeap.params.files import Entry, to_list
from semdeap.params.validation import prefix_errors, validate_name
from semdeap.plugins import Plugin, PluginError, find_installed_plugins
from semdeap.problems.benchmarks import BENCHMARK_GROUPS, BENCHMARKS
from semdeap.problems.formula_problems import FormulaProblem, Sampling
from semdeap.problems.problem import Problem
from semdeap.settings_schema import validate_value
from semdeap.tables.options import TableOptions, parse_decimal_mark, parse_separator
lazy from semdeap.problems.table_problems import TableProblem  # pandas is slow to import

_READER_KEYS = ("separator", "decimal", "header_row", "keep_rows", "categorical")
_TABLE_KEYS = ("name", "data", "target", "test", "holdout", "folds", "standardize", "weights", *_READER_KEYS)
_FORMULA_KEYS = ("name", "formula", "inputs", "rows", "noise")

# Limits and defaults of a formula problem.
_DEFAULT_ROW_COUNT = 100
_MIN_TEST_ROW_COUNT = 1000
_MAX_INPUT_VALUES = 10**7  # rows times inputs
_MAX_RANGE_BOUND = 1e100


def _load_plugin_problem(plugin: Plugin) -> Problem:
    """Return the problem that `plugin` is, or that it returns when called."""
    try:
        problem = plugin.load_object()
        if callable(problem):
            problem = plugin.bind_keywords()()
    except PluginError as error:
        raise InputError(str(error)) from None
    if not isinstance(problem, Problem):
        raise InputError(f"{plugin.target} must be a semdeap.Problem, or a function that returns one")
    return problem


def _parse_range(input_name: object, value: Any) -> tuple[float, ...]:
    """Return `value`, the range of the formula's input `input_name`, as (low, high)."""
    label = f"a bound of the range of {input_name}"
    bounds = tuple(validate_value(label, bound, float, -_MAX_RANGE_BOUND, _MAX_RANGE_BOUND) for bound in to_list(value))
    if len(bounds) != 2 or bounds[0] >= bounds[1]:
        raise InputError(f"the range of {input_name} must be [low, high], with low below high, not {list(bounds)}")
    return bounds


def _parse_formula_problem(definition: dict[Any, Any]) -> tuple[str, Problem]:
    """Return the name and the problem of the mapping `definition`, which has the key `formula`."""
    values = {resolve_name(key, _FORMULA_KEYS, "key of a formula"): value for key, value in definition.items()}
    name = validate_name(values.get("name", values["formula"]), "a formula")
    with prefix_errors(f"'{name}'"):
        inputs = values.get("inputs")
        if not isinstance(inputs, dict) or not inputs:
            raise InputError("a formula needs each input's range, as in inputs: {a: [1, 5], b: [0, 3]}")
        ranges = tuple(_parse_range(input_name, bounds) for input_name, bounds in inputs.items())
        max_row_count = _MAX_INPUT_VALUES // len(inputs)
        row_count = validate_value("rows", values.get("rows", _DEFAULT_ROW_COUNT), int, 2, max_row_count)
        source = FormulaProblem(
            formula=str(values["formula"]),
            inputs=tuple(map(str, inputs)),
            training=Sampling(ranges, row_count),
            test=Sampling(ranges, max(row_count, _MIN_TEST_ROW_COUNT)),
            noise=validate_value("noise", values.get("noise", 0), float, 0, 100),
        )
        return name, replace(source.build_problem(name, case_count=0, case_seed=0), source=source)


def _parse_table_options(values: dict[str, Any]) -> TableOptions:
    """Return the table reader's options among the `values` of a table's keys."""
    return TableOptions(
        separator=parse_separator(str(values["separator"])) if "separator" in values else None,
        decimal=parse_decimal_mark(str(values["decimal"])) if "decimal" in values else None,
        header_row=validate_value("header_row", values["header_row"], int, 1) if "header_row" in values else None,
        keep_rows=validate_value("keep_rows", values.get("keep_rows", False), bool),
        categorical=tuple(map(str, to_list(values.get("categorical")))),
        interface="parameters",
    )


def _parse_table_problem(definition: dict[Any, Any], directory: Path) -> tuple[str, TableProblem]:
    """Return the name and the table of the mapping `definition`, whose paths are relative to `directory`."""
    values = {
        resolve_name(str(key).replace("-", "_"), _TABLE_KEYS, "key of a table"): value
        for key, value in definition.items()
    }
    if values.get("data") is None or not to_list(values.get("target")):
        raise InputError("a table needs data and target, as in {name: wing, data: airfoil.csv, target: noise}")
    table = TableProblem(
        data=directory / str(values["data"]).strip(),
        targets=list(map(str, to_list(values["target"]))),
        test=directory / str(values["test"]).strip() if values.get("test") else None,
        holdout=validate_value("holdout", values.get("holdout", 0), float, 0, 0.9),
        folds=validate_value("folds", values["folds"], int, 2) if "folds" in values else 0,
        standardize=validate_value("standardize", values.get("standardize", False), bool),
        weights=str(values.get("weights") or ""),
        options=_parse_table_options(values),
    )
    return validate_name(values.get("name", table.data.stem), "a table"), table


def _has_formula_key(keys: Iterable[Any]) -> bool:
    """Return whether one of `keys` is `formula`, ignoring case."""
    return any(str(key).strip().casefold() == "formula" for key in keys)


def parse_problems(entry: Entry) -> tuple[dict[str, Problem | None], dict[str, dict[str, str]]]:
    """Return the values of `Experiment.problems` and `Experiment.input_columns` for the `problems` key `entry`."""
    problems: dict[str, Problem | None] = {}
    input_columns = {}
    for definition in to_list(entry.value):
        if isinstance(definition, Problem):
            name = "problem"
            problem = definition
        elif isinstance(definition, dict) and _has_formula_key(definition):
            name, problem = _parse_formula_problem(definition)
        elif isinstance(definition, dict):
            name, table = _parse_table_problem(definition, entry.directory)
            problem, input_columns[name] = table.read_problem()
        elif ":" in str(definition):
            plugin = load_target(definition, entry.directory)
            name = plugin.name
            problem = _load_plugin_problem(plugin)
        else:
            installed_plugins = find_installed_plugins("problems")
            name = resolve_name(definition, [*BENCHMARKS, *BENCHMARK_GROUPS, *installed_plugins], "problem")
            if name in BENCHMARK_GROUPS or name in BENCHMARKS:
                problems |= dict.fromkeys(BENCHMARK_GROUPS.get(name, [name]))
                continue
            problem = _load_plugin_problem(Plugin.from_target(name, installed_plugins[name], entry.directory))
        if name.casefold() in map(str.casefold, [*problems, *BENCHMARKS]):
            raise InputError(f"another problem already has the name '{name}'")
        problems[name] = problem
    if not problems:
        raise InputError("the list is empty")
    return problems, input_columns
