import pytest

from semdeap.search.interface import Budget
from semdeap.search.regression.config.limits import BudgetConfig
from semdeap.search.regression.time_budget import split_budget


@pytest.mark.parametrize("overrun", [0.0, 0.1, 0.3])
def test_split_budget_keeps_total_time_when_searches_overrun(monkeypatch, overrun):
    elapsed = 0.0
    monkeypatch.setattr("semdeap.search.regression.time_budget.get_wall_time", lambda: elapsed)
    for budget in split_budget(Budget(seconds=10), 26, BudgetConfig()):
        elapsed += budget.seconds + overrun
    assert elapsed == pytest.approx(10, rel=0.01)


def test_split_budget_gives_each_search_all_generations():
    budgets = split_budget(Budget(generations=7), 2, BudgetConfig())
    assert [(budget.generations, budget.seconds) for budget in budgets] == [(7, None)] * 2
