"""The text that `semdeap fit` prints. Every error in it is computed from the formula that is printed beside it."""

import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from semdeap.errors import pluralize
from semdeap.fitting.loading import LabelledRows
from semdeap.fitting.metrics import compute_scaled_residuals, format_metrics, format_residual, get_residual_unit
from semdeap.fitting.pipeline import FitReport
from semdeap.jit.arrays import Array
from semdeap.programs.model import Model
from semdeap.search.regression.expression.parser import FormNames
from semdeap.search.regression.result import FittedConstant

_MAX_SHORTER_FORMULAS = 8
_MAX_LONGER_FORMULAS = 4
_MAX_CONSTANTS = 32
_MAX_LINE_NUMBERS = 100
_EXACT_DIGITS = 12  # significant digits of a constant that has no standard error
_ERROR_DIGITS = 2  # significant digits of a standard error or a noise level
_MAX_DIGITS = 15  # significant decimal digits that a double preserves


def _round_significant(value: float, digit_count: int) -> float:
    """Return `value` rounded to `digit_count` significant digits."""
    return float(f"{value:.{digit_count}g}")


def _format_line_numbers(rows: LabelledRows) -> str:
    """Return the line numbers of `rows`, such as "lines 3, 7"."""
    lines = rows.inputs.index.tolist()
    items = [str(line) for line in lines[:_MAX_LINE_NUMBERS]]
    if len(lines) > _MAX_LINE_NUMBERS:
        items.append("…")
    return f"{'lines' if len(lines) > 1 else 'line'} {', '.join(items)}"


def _format_constant(constant: FittedConstant, *, is_exact: bool) -> str:
    """Return `constant` as an equation, rounded to the precision of its standard error unless the fit `is_exact`."""
    name, value, error = constant
    if error == math.inf:
        return f"{name} = {value:.6g}, not determined"
    has_error = error > 0 and not is_exact
    if not has_error:
        return f"{name} = {value:.{_EXACT_DIGITS}g}"
    if value == 0:
        return f"{name} = {value:g} ± {error:.{_ERROR_DIGITS}g}"
    digit_count = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + _ERROR_DIGITS
    rounded_value = _round_significant(value, min(max(digit_count, _ERROR_DIGITS), _MAX_DIGITS))
    return f"{name} = {rounded_value:.{_MAX_DIGITS}g} ± {_round_significant(error, _ERROR_DIGITS):g}"


def _format_form_names(form_names: FormNames) -> str:
    """Return a line that lists `form_names` by role."""
    roles = {"columns": form_names.columns, "constants": form_names.constants, "parts to search for": form_names.parts}
    return "the form has " + "; ".join(f"{role}: {', '.join(names)}" for role, names in roles.items() if names)


class _TargetSummary:
    """The text for the target `target_index` of `report`. A target of more than two classes has several outputs."""

    def __init__(self, report: FitReport, target_index: int) -> None:
        self._report = report
        self._target_index = target_index
        self._model = report.fit.model
        results = report.fit.target_results
        self._result = results[target_index]
        self._output_indices = list(range(len(results))) if self._model.classes else [target_index]
        self._is_inlier = report.get_inlier_mask(target_index)
        self._all_rows_mask = np.ones(len(report.data.y), bool)

    def _predict_target(self, model: Model, rows: LabelledRows) -> Array:
        """Return the predictions of `model` for the target on `rows`, with NaN where its formula is undefined."""
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # `_format_score` reports the NaNs
            return model.predict(rows.inputs).reshape(len(rows.y), -1)[:, self._target_index]

    def _format_score(self, model: Model, rows: LabelledRows) -> str:
        """Return the error or the accuracy of `model` on `rows`."""
        predictions = self._predict_target(model, rows)
        y = rows.y[:, self._target_index]
        if model.classes or model.boolean:
            correct_count = int(np.count_nonzero(predictions.astype(object) == y))
            percentage = f" ({correct_count / len(y):.0%})" if correct_count < len(y) else ""
            return f"right on {correct_count:,} of {len(y):,}{percentage}"
        is_defined = ~np.isnan(predictions)
        undefined_text = f"undefined on {pluralize(int((~is_defined).sum()), 'row')}"
        if not is_defined.any():
            return undefined_text
        sigma = rows.select_rows(is_defined).sigma
        score = format_metrics(self._result, y[is_defined].astype(float), predictions[is_defined], sigma)
        return score if is_defined.all() else f"{undefined_text}; on the others, {score}"

    def _format_scores(self, model: Model, row_mask: Array) -> str:
        """Return the score of `model` on the data's rows in `row_mask`, and then without any outliers among them."""
        data = self._report.data
        text = self._format_score(model, data.select_rows(row_mask))
        inlier_mask = row_mask & self._is_inlier
        outlier_count = int((row_mask & ~inlier_mask).sum())
        if outlier_count and inlier_mask.any():
            inlier_score = self._format_score(model, data.select_rows(inlier_mask))
            text += f"; without {pluralize(outlier_count, 'outlier')}: {inlier_score}"
        return text

    def _list_equations(self, model: Model) -> list[str]:
        """Return `name = formula` for each output of `model` that belongs to the target."""
        formulas = model.formula.splitlines()
        return [f"{model.output_names[index]} = {formulas[index]}" for index in self._output_indices]

    def _format_noise_level(self) -> str:
        """Return the standard deviation of the inliers' scaled residuals, with its unit."""
        inliers = self._report.data.select_rows(self._is_inlier)
        predictions = self._predict_target(self._model, inliers)
        residuals = compute_scaled_residuals(self._result, inliers.y[:, self._target_index], predictions, inliers.sigma)
        degrees_of_freedom = max(len(residuals) - len(self._result.constants), 1)
        std = math.hypot(*residuals) / math.sqrt(degrees_of_freedom)
        return format_residual(_round_significant(std, _ERROR_DIGITS), get_residual_unit(self._result, inliers.sigma))

    def _describe_noise(self) -> Iterator[str]:
        """Yield the lines on the noise model and the outliers."""
        result = self._result
        data = self._report.data
        level = self._format_noise_level()
        if result.is_exact and result.outliers:
            yield "noise: none; the formula is exact but for the outliers"
        elif result.is_exact:
            yield "noise: none; the formula is exact"
        elif result.error_scale > 1:
            yield f"noise: about {level}, which χ² rejects, so the standard errors are scaled up by that factor"
        elif data.sigma is not None and result.noise_name == "absolute":
            yield f"noise: as stated; the residuals are about {level}"
        else:
            yield f"noise: {result.noise_name}, about {level}"
        if result.outliers:
            lines = _format_line_numbers(data.select_rows(~self._is_inlier))
            yield f"{pluralize(len(result.outliers), 'outlier')} left out of the fit: {lines}"

    def _describe_errors(self) -> Iterator[str]:
        """Yield the lines on the training error, and on the error on the test or holdout rows."""
        report = self._report
        model = self._model
        if not model.boolean:
            prefix = "on" if self._result.outliers else "fitted to"
            yield f"{prefix} all {len(report.data.y):,} rows: {self._format_scores(model, self._all_rows_mask)}"
        if report.test:
            yield f"{pluralize(len(report.test.y), 'test row')}: {self._format_score(model, report.test)}"
        elif report.is_holdout.any():
            train_only_model = report.train_only_fit.model
            scores = self._format_scores(train_only_model, report.is_holdout)
            yield f"{pluralize(int(report.is_holdout.sum()), 'held-out row')}, when fitted without them: {scores}"
            yield from (f"  that fit is {equation}" for equation in self._list_equations(train_only_model))
            yield f"  held out: {_format_line_numbers(report.data.select_rows(report.is_holdout))}"
        elif model.boolean:
            yield f"{self._format_score(model, report.data)} rows"
        else:
            yield "there are too few rows to estimate the error on new data"

    def _describe_constants(self) -> Iterator[str]:
        """Yield the lines on the fitted constants. An exact formula has none, unless a form names its constants."""
        result = self._result
        is_exact = result.is_exact and self._report.data.sigma is None
        if len(self._output_indices) > 1 or not result.constants or (is_exact and not self._report.form_names):
            return
        yield "\nConstants:" if is_exact else "\nConstants, with standard errors:"
        for constant in result.constants[:_MAX_CONSTANTS]:
            yield f"  {_format_constant(constant, is_exact=is_exact)}"
        if result.combinations:
            yield "Of the constants that are not determined, the data gives only:"
        for combination in result.combinations:
            yield f"  {_format_constant(combination, is_exact=is_exact)}"

    def _describe_alternatives(self, heading: str, sizes: Sequence[int], max_count: int) -> Iterator[str]:
        """Yield `heading` and up to `max_count` of the Pareto front's formulas of `sizes`, with their errors."""
        if not sizes:
            return
        test = self._report.test
        yield f"\n{heading}, on {'the test rows' if test else 'all rows'}:"
        for size in sizes[:: math.ceil(len(sizes) / max_count)]:
            model = self._model.at_most(size)
            score = self._format_score(model, test) if test else self._format_scores(model, self._all_rows_mask)
            node_count = f"{pluralize(size, 'node'):>10}"
            if len(self._output_indices) == 1:
                yield f"{node_count}, {score}: {model.formula.splitlines()[self._target_index]}"
            else:
                yield f"{node_count} a class, {score}: the model's formulas under --size {size}"

    def generate_lines(self) -> Iterator[str]:
        """Yield the formula, its noise, its errors, its constants, and the Pareto front on both sides of it."""
        model = self._model
        selected_sizes = [self._report.fit.target_results[index].program.size for index in self._output_indices]
        yield from self._list_equations(model)
        yield "\n" + pluralize(sum(selected_sizes), "node")
        if self._report.form_names:
            yield _format_form_names(self._report.form_names)
        if not (model.classes or model.boolean):
            yield from self._describe_noise()
        yield from self._describe_errors()
        yield from self._describe_constants()

        sizes = sorted({entry.program.size for entry in model.front if entry.output in self._output_indices})
        shorter_range = range(model.shortest, max(selected_sizes))
        shorter_sizes = [size for size in reversed(sizes) if size in shorter_range]
        longer_sizes = [size for size in sizes if size > max(selected_sizes)]
        yield from self._describe_alternatives("Simpler formulas", shorter_sizes, _MAX_SHORTER_FORMULAS)
        yield from self._describe_alternatives(
            "Longer formulas, which the data does not justify", longer_sizes, _MAX_LONGER_FORMULAS
        )


def format_summary(report: FitReport) -> str:
    """Return the text for all targets of `report`."""
    target_count = len(report.fit.model.targets)
    return "\n\n".join("\n".join(_TargetSummary(report, index).generate_lines()) for index in range(target_count))
