"""From a classifier's one-versus-rest results to the results of one multinomial model."""

import dataclasses
import math

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import LabelNoise
from semdeap.search.regression.config.multinomial import MultinomialConfig
from semdeap.search.regression.dataset import Dataset, PreparedData, TrainingData, prepare_data
from semdeap.search.regression.expression.to_program import convert_to_program
from semdeap.search.regression.multinomial import compute_log_odds, refit_multinomial
from semdeap.search.regression.result import TargetResult
from semdeap.search.regression.scheduling.threads import configure_numerics
from semdeap.search.regression.search import FormulaSearch
from semdeap.search.regression.selection.description_length import DescriptionLengthScorer
from semdeap.search.regression.selection.estimation import BLOCK_ROWS
from semdeap.search.regression.selection.inference import infer_constants
from semdeap.search.regression.selection.pareto_front import compute_mean_cross_entropy


def list_modelled_labels(class_count: int) -> range:
    """Return the indices of the classes that have a formula: all of them, or only the second of two."""
    return range(1, 2) if class_count == 2 else range(class_count)


def _sample_joint_rows(data: Dataset, formula_count: int, seconds: float | None, config: MultinomialConfig) -> Dataset:
    """Return the rows of `data` on which `formula_count` formulas can be refitted jointly in about `seconds`."""
    value_count = min(config.max_values, config.values_per_second * (seconds or math.inf))
    input_count = min(data.X.shape[1], config.max_added_inputs)
    return data.take_sample(max(config.min_rows, int(value_count) // (formula_count * input_count)))


def _replace_formula(
    result: TargetResult, formula: Array, log_odds: Array, prepared: PreparedData, search: FormulaSearch
) -> TargetResult:
    """Return one class's `result` with `formula` as the selected one. Its constants are rounded, but not refitted.

    Args:
        log_odds: The class's log-odds under the joint model, from which the formula's error is computed.
        prepared: The rows, whose target is 1 for this class and 0 for the others.
    """
    noise = result.noise or LabelNoise()
    scorer = DescriptionLengthScorer(search.function_set, prepared.data.take_sample(BLOCK_ROWS), [noise], search.config)
    inference = infer_constants(scorer.score_without_fitting(formula, noise), scorer, prepared, refit=False)
    program = convert_to_program(inference.rounded_formula, search.function_set)
    simpler_entries = [(entry, error) for entry, error in result.front if entry.size < program.size]
    return dataclasses.replace(
        result,
        program=program,
        front=(*simpler_entries, (program, compute_mean_cross_entropy(prepared.data, log_odds))),
        formulas=(formula, *result.formulas[1:]),
        constants=inference.constants,
        combinations=inference.combinations,
    )


def refit_jointly(
    results: list[TargetResult], training_data: TrainingData, search: FormulaSearch, seed: int, seconds: float | None
) -> list[TargetResult]:
    """Return the one-versus-rest `results` of `search`, refitted as one multinomial model in about `seconds`.

    `training_data.y` holds the index of each row's class.
    """
    config = search.config.multinomial
    class_count = max(2, len(results))
    with configure_numerics():
        prepared = prepare_data(training_data, seed, class_count=class_count)
        prepared = prepared._replace(data=_sample_joint_rows(prepared.data, len(results), seconds, config))
        selected_formulas = [result.formulas[0] for result in results]
        formulas = refit_multinomial(selected_formulas, prepared, search.function_set, search.max_evolved_size, config)
        if formulas is None:
            return results
        log_odds = compute_log_odds(formulas, prepared, search.function_set)
        refitted = []
        for index, label in enumerate(list_modelled_labels(class_count)):
            class_data = prepared.data._replace(y=(prepared.data.y == label).astype(float))
            class_rows = prepared._replace(data=class_data)
            refitted.append(_replace_formula(results[index], formulas[index], log_odds[:, index], class_rows, search))
        return refitted
