"""Limits on the rows, time and formula sizes of a fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BudgetConfig:
    """How many rows each step uses, and how the steps that cannot be interrupted shrink to fit a time budget.

    Attributes:
        max_search_rows: Rows that the search uses. More would slow it without changing the structures that it finds.
        max_selection_rows: Rows on which model selection compares formulas.
        min_selection_rows: Lower bound on those rows under a short time budget.
        selection_rows_per_second: Those rows for each second of the budget, between the two bounds.
        min_front_formulas: Formulas that are fitted for the Pareto front, however short the budget.
        front_formulas_per_second: Those formulas for each second of the budget.
        min_evolution_seconds: Budget below which there is no search, since building the basis library would
            take most of it.
        min_output_seconds: Time that each of several outputs gets, even if earlier ones have spent the budget.
        selection_base_seconds: Estimated duration of model selection, apart from its rows.
        selection_seconds_per_row: Estimated further duration for each row.
        max_selection_fraction: Fraction of the budget that may be reserved for model selection.
    """

    max_search_rows: int = 5000
    max_selection_rows: int = 20_000
    min_selection_rows: int = 800
    selection_rows_per_second: float = 4000
    min_front_formulas: int = 4
    front_formulas_per_second: float = 40
    min_evolution_seconds: float = 0.1
    min_output_seconds: float = 0.01
    selection_base_seconds: float = 0.15
    selection_seconds_per_row: float = 8e-5
    max_selection_fraction: float = 0.3


@dataclass(frozen=True)
class SizeConfig:
    """Limits on a formula's printed nodes where the user gives no `max_size`.

    Attributes:
        max_evolved_size: For formulas that mutation creates, beyond the nodes of a form. It bounds their cost.
        max_class_size: For each formula of a fitted classifier, which keeps a model of many classes readable.
    """

    max_evolved_size: int = 90
    max_class_size: int = 40
