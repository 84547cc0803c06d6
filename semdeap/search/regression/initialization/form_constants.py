"""Random initial values for the constants of a user's form."""

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.search.regression.config.initialization import InitialFormulaConfig
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.expression.nodes import is_input, is_named_constant


def _draw_constants(columns: Array, count: int, generator: np.random.Generator, config: InitialFormulaConfig) -> Array:
    """Return `count` values, each near a power of the scale of a random one of `columns`, of shape (rows, columns)."""
    row_count, column_count = columns.shape
    column_indices = generator.integers(column_count, size=count)
    scales = np.abs(columns[generator.integers(row_count, size=count), column_indices])
    uses_std = generator.random(count) < config.std_scale_probability
    scales = np.where(uses_std, columns.std(axis=0)[column_indices], scales)
    magnitudes = np.where(scales > 0, scales, 1) ** generator.choice(config.form_scale_exponents, count)
    magnitudes = magnitudes * np.exp(config.form_log_jitter_std * generator.normal(size=count))
    return magnitudes * generator.choice(config.form_signs, count)


def sample_initial_constants(
    form: Array, data: Dataset, generator: np.random.Generator, config: InitialFormulaConfig
) -> list[Array]:
    """Return `form`, whose constants are 1, followed by copies with random constants.

    The constants' units are unknown, so their magnitudes are drawn from those of the form's inputs and of the target.
    """
    constant_nodes = np.flatnonzero(is_named_constant(form))
    if not len(constant_nodes):
        return [form]
    constant_indices = form["symbol_index"][constant_nodes]
    input_indices = np.unique(form["symbol_index"][is_input(form)])
    columns = np.column_stack([data.X[:, input_indices], data.y])
    formulas = [form]
    for _ in range(config.form_sample_count):
        formula = form.copy()
        values = _draw_constants(columns, constant_indices.max() + 1, generator, config)
        formula["value"][constant_nodes] = values[constant_indices]
        formulas.append(formula)
    return formulas
