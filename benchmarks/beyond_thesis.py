"""What goes beyond the thesis: RDO under a script's objective, a user's kernel, and circuit synthesis."""

import math
import operator
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from deap import algorithms, base, creator, gp, tools
from measurement import PROJECT_ROOT, BenchmarkOptions, Figure, time_runs
from plain_deap import div
from scipy import stats

import semdeap
from semdeap import kernels
from semdeap.jit.arrays import Array
from semdeap.kernels import Ints, Rules, Workspace

POPULATION_SIZE = 200
GENERATION_COUNT = 25
MAX_HEIGHT = 12

type Arities = dict[Callable[..., float], int]


def perturbed_sum(a: float, b: float) -> float:
    return a + 0.8 * b + 0.1 * math.tanh(a * b)


def perturbed_difference(a: float, b: float) -> float:
    return 0.9 * a - b + 0.1 * math.atan(a)


def damped_product(a: float, b: float) -> float:
    return a * b / (1 + 0.01 * abs(b))


def scaled_asinh(a: float) -> float:
    return math.asinh(2 * a)


STANDARD_PRIMITIVES: Arities = {operator.add: 2, operator.sub: 2, operator.mul: 2, div: 2, math.sin: 1}
PRIMITIVES_WITHOUT_INVERSE: Arities = {perturbed_sum: 2, perturbed_difference: 2, damped_product: 2, scaled_asinh: 1}


class ScriptProblem(NamedTuple):
    """The arguments of a script's call of `semdeap.register`."""

    primitives: Arities
    X: Array
    y: Array
    objective_options: dict[str, Any]


def _create_script_problems() -> dict[str, ScriptProblem]:
    x = np.linspace(-1, 1, 20)
    curve = (x + 1) ** 3 / (x * x - x + 1)
    points = np.random.default_rng(0).uniform(-1, 1, (200, 3))
    labels = points[:, 0] ** 2 + points[:, 1] * points[:, 2] > 0.3 + 0.2 * points[:, 1]
    scaled_rmse = {"fitness": "rmse", "scaling": True}
    return {
        "scaling": ScriptProblem(STANDARD_PRIMITIVES, x[:, np.newaxis], 300 + 40 * curve, scaled_rmse),
        "no inverses": ScriptProblem(PRIMITIVES_WITHOUT_INVERSE, x[:, np.newaxis], curve, {}),
        "error rate": ScriptProblem(STANDARD_PRIMITIVES, points, labels, {"fitness": "error-rate"}),
    }


def _run_script(problem: ScriptProblem, seed: int, rdo_options: dict[str, Any] | None) -> float:
    """Return the best training error of a script that uses `mutRDO(**rdo_options)`, or `mutUniform` for None."""
    pset = gp.PrimitiveSet("MAIN", problem.X.shape[1])
    for function, arity in problem.primitives.items():
        pset.addPrimitive(function, arity)
    pset.addTerminal(1.0)

    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, problem.X, problem.y, **problem.objective_options)
    toolbox.register("evaluate", toolbox.semanticError)
    toolbox.register("select", toolbox.selTournament, tournsize=3)
    toolbox.register("mate", toolbox.cxX, max_height=MAX_HEIGHT)
    if rdo_options is None:
        toolbox.register("mutate", gp.mutUniform, expr=lambda pset, type_: gp.genFull(pset, 0, 2), pset=pset)
        toolbox.decorate("mutate", gp.staticLimit(operator.attrgetter("height"), MAX_HEIGHT))
    else:
        toolbox.register("mutate", toolbox.mutRDO, max_height=MAX_HEIGHT, **rdo_options)

    random.seed(seed)
    population = [creator.Tree(gp.genHalfAndHalf(pset, 1, 4)) for _ in range(POPULATION_SIZE)]
    hall_of_fame = tools.HallOfFame(1)
    algorithms.eaSimple(population, toolbox, 0.5, 0.4, GENERATION_COUNT, halloffame=hall_of_fame, verbose=False)
    return hall_of_fame[0].fitness.values[0]


def compare_script_mutations(options: BenchmarkOptions) -> Iterator[Figure]:
    """Compare the median training error of a DEAP script with `mutUniform` and with `mutRDO`."""
    creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
    creator.create("Tree", semdeap.SemanticTree, fitness=creator.FitnessMin)
    seeds = range(options.select(3, 12))
    for name, problem in _create_script_problems().items():
        baseline_errors = [_run_script(problem, seed, None) for seed in seeds]
        yield Figure(f"{name}, mutUniform: median error", float(np.median(baseline_errors)))
        variants: dict[str, dict[str, Any]] = {"mutRDO": {}}
        if problem.primitives is STANDARD_PRIMITIVES:
            variants["scaled mutRDO"] = {"scaled": True}
        for label, rdo_options in variants.items():
            errors = [_run_script(problem, seed, rdo_options) for seed in seeds]
            yield Figure(f"{name}, {label}: median error", float(np.median(errors)))
            yield Figure(f"{name}, {label}: Mann–Whitney p", stats.mannwhitneyu(errors, baseline_errors).pvalue)


@kernels.operator()
def mutate_subtree(workspace: Workspace, rules: Rules, parents: Ints, children: Ints) -> None:
    """Apply the built-in operator M, as a user would write it."""
    for index, parent in enumerate(parents):
        kernels.pick(workspace, rules, parent, workspace.first)
        replacement = kernels.grow(workspace, rules, kernels.hole_type(workspace.store, workspace.first))
        children[index] = kernels.replace(workspace.store, workspace.first, replacement, rules.max_depth)


def measure_plugin_overhead(options: BenchmarkOptions) -> Iterator[Figure]:
    """Time `mutate_subtree` beside the built-in operator, by the best of three repetitions."""
    keys: dict[str, Any] = {"operators": {"USER": "beyond_thesis:mutate_subtree"}, "success.stop": False}
    run_count = options.select(3, 10)
    for problem in ("R1", "NPAR6"):
        repetitions = [[time_runs(problem, setup, run_count, **keys) for setup in ("M", "USER")] for _ in range(3)]
        built_in_seconds, plugin_seconds = np.min(repetitions, axis=0)
        yield Figure(f"{problem}: time relative to the built-in operator", plugin_seconds / built_in_seconds)


def measure_circuit_synthesis(options: BenchmarkOptions) -> Iterator[Figure]:
    """Run params/circuits.yaml, and report medians. A circuit's gates are its nodes less its inputs."""
    overrides = ["-p", f"runs={options.select(1, 3)}", "-p", f"success.shrink={options.select(500, 5000)}"]
    with tempfile.TemporaryDirectory() as directory:
        output_directory = str(Path(directory, "results"))
        command = [sys.executable, "-m", "semdeap", "sweep", "params/circuits.yaml", "-j", "1", "-o", output_directory]
        subprocess.run([*command, *overrides], cwd=PROJECT_ROOT, check=True, capture_output=True)
        all_runs = semdeap.load(output_directory)
    published = pd.read_csv(PROJECT_ROOT / "experiments/published/cgp-evaluations.csv", index_col="case")
    for problem, runs in all_runs.groupby("problem", sort=False):
        name = problem.removeprefix("circuit/")
        input_count = published.loc[name.lower(), "inputs"]
        medians = runs.median(numeric_only=True)
        yield Figure(f"{name}: solved", runs["success"].sum(), f"of {len(runs)}")
        yield Figure(f"{name}: evaluations", medians["evaluations"])
        yield Figure(f"{name}: gates", medians["unshrunk_size"] - input_count)
        yield Figure(f"{name}: gates after minimization", medians["best_size"] - input_count)
        yield Figure(f"{name}: time", medians["cpu_seconds"], "s")
