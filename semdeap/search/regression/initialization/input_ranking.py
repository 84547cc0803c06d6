"""Ranking the inputs by their relevance to the target."""

import numpy as np

from semdeap.search.regression.config.initialization import InitialFormulaConfig
from semdeap.search.regression.dataset import Dataset


def rank_inputs(data: Dataset, config: InitialFormulaConfig) -> list[int]:
    """Return the indices of the inputs that vary in `data`, from the most to the least relevant.

    An input's relevance is how much of the target's ranks a polynomial in the input's ranks explains, beyond what
    the earlier inputs explain. If no input varies, the result has one constant input.
    """
    input_count = data.X.shape[1]
    sort_order = np.column_stack([data.X, data.y]).argsort(axis=0, kind="stable")
    ranks = sort_order.argsort(axis=0) / data.row_count - 0.5
    input_ranks = ranks.T[:-1]
    target_ranks = ranks[:, -1]
    powers = [input_ranks**exponent for exponent in range(min(config.ranking_degree + 1, data.row_count))]
    bases, _ = np.linalg.qr(np.stack(powers, axis=2))  # shape (inputs, rows, powers)
    is_varying = np.ptp(data.X, axis=0) > 0

    residuals = target_ranks - target_ranks.mean()
    ranked_inputs: list[int] = []
    for _ in range(min(config.greedy_input_count, input_count)):
        relevances = np.square(residuals @ bases).sum(axis=1) * is_varying
        relevances[ranked_inputs] = -1
        best = int(relevances.argmax())
        ranked_inputs.append(best)
        residuals = residuals - bases[best] @ (residuals @ bases[best])
    ranked_inputs += [index for index in np.argsort(-relevances, kind="stable").tolist() if index not in ranked_inputs]
    return [index for index in ranked_inputs if is_varying[index]] or ranked_inputs[:1]
