import warnings

import pytest
from deap import algorithms, tools
from helpers import create_arithmetic_pset, create_toolbox
from toolbox_helpers import X, create_evolution_toolbox, generate_population, get_session


def test_sases_adapts_once_per_generation():
    pset = create_arithmetic_pset()
    toolbox = create_toolbox(pset, X, X**4)
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("evaluate", toolbox.semanticError)
    toolbox.register("mate", toolbox.cxSASES, lower=1e-30, upper=1e-20)
    algorithms.eaSimple(generate_population(pset), toolbox, cxpb=1, mutpb=0, ngen=6, verbose=False)
    ((_, sases),) = get_session(toolbox).operator_cache.entries.values()
    assert sases.options.upper == pytest.approx(1e-20 / 0.9**5, rel=1e-9, abs=0)


def test_sgx_warns_once_when_its_children_exceed_the_limits():
    pset = create_arithmetic_pset()
    toolbox = create_evolution_toolbox(pset, crossover="cxSGX")
    with warnings.catch_warnings(record=True, action="always") as recorded_warnings:
        algorithms.eaSimple(generate_population(pset, 20), toolbox, cxpb=1, mutpb=0, ngen=15, verbose=False)
    (warning,) = recorded_warnings
    assert "SGX no longer fit" in str(warning.message)
    assert warning.filename == algorithms.__file__
