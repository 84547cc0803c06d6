import numpy as np

from semdeap.objectives.residuals import ResidualLoss
from semdeap.search.regression.config.evolution import EvolutionConfig
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.evolution.subpopulation import SearchSpace, Subpopulation
from semdeap.search.regression.initialization.basis_library import BasisLibrary
from unit.search.regression.formula_helpers import FUNCTION_SET, X, evaluate_with_python, parse_text

WORK_UNITS = 50_000_000  # about ten times what the target typically needs


def create_subpopulation(config):
    """Return a subpopulation whose only formula lacks one term of the exact target."""
    y = evaluate_with_python("2*a + 3*b/c")
    weights = np.ones(len(y))
    library = BasisLibrary(FUNCTION_SET, X, range(3))
    space = SearchSpace(FUNCTION_SET, library, np.ones(3, bool), range(3), np.zeros(1, np.int64), 30, config)
    data = Dataset(X, y, weights, np.arange(len(y)))
    subpopulation = Subpopulation(space, data, ResidualLoss.create_squared(y, weights), 0)
    subpopulation.insert_formulas([parse_text("2*a")])
    return subpopulation


def test_evolution_finds_missing_term():
    subpopulation = create_subpopulation(EvolutionConfig())
    assert subpopulation.run_evolution(WORK_UNITS) > 0
    assert subpopulation.has_short_exact_formula


def test_disabled_evolution_optimizes_no_formula():
    subpopulation = create_subpopulation(EvolutionConfig(is_enabled=False))
    assert subpopulation.run_evolution(WORK_UNITS) == 0
    assert not subpopulation.has_short_exact_formula
