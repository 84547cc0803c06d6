"""How the steps around a search shrink to fit a short time budget, and how several searches divide one budget."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

from semdeap.jit.clock import get_wall_time
from semdeap.search.interface import Budget
from semdeap.search.regression.config.limits import BudgetConfig


class WorkLimits(NamedTuple):
    """Limits on the steps of one search that cannot be interrupted.

    Attributes:
        row_count: The maximum number of rows on which formulas are compared.
        front_count: The maximum number of formulas that are fitted for the Pareto front, or None for no limit.
        allows_evolution: Whether there is time for more than the initial formulas and stepwise linear regression.
    """

    row_count: int
    front_count: int | None = None
    allows_evolution: bool = True

    @classmethod
    def from_seconds(cls, seconds: float | None, config: BudgetConfig) -> WorkLimits:
        """Return the limits for a budget of `seconds`, or for a fixed number of generations if it is None."""
        if seconds is None:
            return cls(config.max_selection_rows)
        row_count = int(seconds * config.selection_rows_per_second)
        row_count = min(max(row_count, config.min_selection_rows), config.max_selection_rows)
        front_count = max(int(seconds * config.front_formulas_per_second), config.min_front_formulas)
        return cls(row_count, front_count, seconds >= config.min_evolution_seconds)


def estimate_selection_seconds(row_count: int, seconds: float, config: BudgetConfig) -> float:
    """Return how much of a budget of `seconds` to reserve for model selection on `row_count` rows."""
    estimate = config.selection_base_seconds + config.selection_seconds_per_row * row_count
    return min(estimate, config.max_selection_fraction * seconds)


def split_budget(budget: Budget, search_count: int, config: BudgetConfig) -> Iterator[Budget]:
    """Yield a budget for each of `search_count` searches. Each must finish before the next budget is requested.

    Every search gets all the generations of `budget`. The remaining time is divided equally, less a moving average of
    the time by which earlier searches overran.
    """
    start_time = get_wall_time()
    mean_overrun = 0.0
    for index in range(search_count):
        search_budget = budget.get_subbudget(index, search_count)
        if budget.seconds is None:
            yield search_budget
            continue
        search_start_time = get_wall_time()
        remaining_seconds = budget.seconds - (search_start_time - start_time)
        seconds = max(remaining_seconds / (search_count - index) - mean_overrun, config.min_output_seconds)
        yield dataclasses.replace(search_budget, seconds=seconds)
        overrun = max(get_wall_time() - search_start_time - seconds, 0.0)
        mean_overrun = (mean_overrun + overrun) / 2
