"""One module defines a primitive, a loss and a survival rule, for a sweep and for a DEAP script."""

import sys

import numpy as np
import pytest
from helpers import read_run_rows, run_cli, run_process

import semdeap

PLUGIN_MODULE = """
import numpy as np
import semdeap

def softsign(a):
    return a / (1 + abs(a))

SOFTSIGN = semdeap.Primitive(softsign, 1)

def compute_max_error(outputs, y):
    return np.abs(outputs - y).max()

def select_parents(individuals, k):
    assert len(individuals) == 2 * k
    return individuals[:k]
"""

PARAMETERS = """
problems: F01
runs: 2
generations: 4
population: 40
primitives.real: [add, mul, objective_plugins:SOFTSIGN]
fitness: objective_plugins:compute_max_error
survival: objective_plugins:select_parents
"""

SCRIPT = """
import operator
import numpy as np
from deap import algorithms, base, creator, gp
import objective_plugins
import semdeap

x = np.linspace(-2, 2, 9)
pset = gp.PrimitiveSet("MAIN", 1)
pset.addPrimitive(objective_plugins.SOFTSIGN, 1)
pset.addPrimitive(operator.add, 2)
creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
creator.create("Individual", semdeap.SemanticTree, fitness=creator.FitnessMin)
toolbox = base.Toolbox()
semdeap.register(toolbox, pset, x, x**3, fitness=objective_plugins.compute_max_error)
toolbox.register("evaluate", toolbox.semanticError)
toolbox.register("select", objective_plugins.select_parents)
toolbox.register("mate", toolbox.cxX)
toolbox.register("mutate", toolbox.mutRDO)
initial = toolbox.initSemantic(creator.Individual, 9)
final, _ = algorithms.eaMuPlusLambda(list(initial), toolbox, 9, 9, 0.5, 0.5, 2, verbose=False)
assert final == initial
assert all(tree.fitness.values[0] == np.abs(gp.compile(tree, pset)(x) - x**3).max() for tree in final)
"""


@pytest.fixture(autouse=True)
def plugin_module(write_file):
    write_file(PLUGIN_MODULE, "objective_plugins.py")


def test_sweep_uses_plugin_primitive_loss_and_survival(write_file, tmp_path):
    run_cli("sweep", write_file(PARAMETERS), "-o", tmp_path / "out")
    softsign = semdeap.Primitive(lambda a: a / (1 + abs(a)), 1, name="SOFTSIGN")
    x = np.linspace(-1, 1, 20)
    for row in read_run_rows(tmp_path / "out"):
        outputs = semdeap.evaluate(semdeap.Program.parse(row["program"]), {"x": x}, [softsign])
        assert float(row["train_error"]) == pytest.approx(np.abs(outputs - x**3 - x**2 - x).max())
    history = semdeap.load(tmp_path / "out", generations=True)
    assert history.groupby("run")["mean_size"].nunique().tolist() == [1, 1]  # only the parents survive


def test_script_uses_plugin_primitive_loss_and_survival(write_file):
    run_process(sys.executable, write_file(SCRIPT, "script.py"))
