"""The speed of genetic programming: beside plain DEAP and pyoperon, by operator, and as the problem grows."""

import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import plain_deap
from deap import creator, gp
from measurement import PROJECT_ROOT, BenchmarkOptions, Figure, MissingInputError, get_peak_megabytes, time_runs

import semdeap
from semdeap.jit.clock import get_cpu_time
from semdeap.operators.registry import OPERATORS
from semdeap.problems.benchmarks import load_benchmark
from semdeap.problems.problem import Problem

STANDARD_SETUP = "X 1.0"
RDO_SETUP = "M+RDO 0.3"
PROGRAMS_PER_RUN = 500 * 100  # the thesis's population size times its generations
MAX_HEIGHT = 14  # the thesis's depth limit of 15; DEAP gives a leaf height 0
MAX_CASE_ERROR = 1e15


class ScriptVariant(NamedTuple):
    """Which of semdeap's toolbox entries a script uses, beside `semanticError`."""

    rdo_probability: float = 0.0
    has_compiled_breeding: bool = False


SCRIPT_VARIANTS = {
    "semanticError": ScriptVariant(),
    "semanticError and mutRDO": ScriptVariant(rdo_probability=0.3),
    "semanticError, selTournament and cxX": ScriptVariant(has_compiled_breeding=True),
}


def _create_surface_problem(input_count: int, row_count: int) -> Problem:
    X = np.random.default_rng(0).uniform(-1, 1, (row_count, input_count))
    return Problem(X, np.sin(X).sum(axis=1) * X[:, 0])


def _run_semantic_script(problem: str, seed: int, variant: ScriptVariant) -> plain_deap.ScriptResult:
    toolbox, pset, cases, target = plain_deap.build_script(problem, semdeap.SemanticTree)
    semdeap.register(toolbox, pset, cases, target)
    toolbox.register("evaluate", toolbox.semanticError)
    toolbox.register("mutate", toolbox.mutRDO, max_height=MAX_HEIGHT)
    if variant.has_compiled_breeding:
        toolbox.register("select", toolbox.selTournament, tournsize=3)
        toolbox.register("mate", toolbox.cxX, max_height=MAX_HEIGHT)
    probabilities = 1 - variant.rdo_probability, variant.rdo_probability
    plain_deap.run_script(toolbox, seed, *probabilities, generations=1)  # loads the kernels
    return plain_deap.run_script(toolbox, seed, *probabilities)


def compare_with_deap(options: BenchmarkOptions) -> Iterator[Figure]:
    """Time a sweep's runs, and scripts that use semdeap's entries, beside the plain DEAP script."""
    for problem, full_seed_count in {"R1": 8, "F12": 2, "NPAR6": 3}.items():
        variants = {} if problem == "F12" else SCRIPT_VARIANTS
        results = defaultdict(list)
        for seed in range(options.select(1, full_seed_count)):  # interleaved, since the machine's speed drifts
            results["plain DEAP"].append(plain_deap.run_script(plain_deap.build_script(problem).toolbox, seed))
            for label, variant in variants.items():
                results[label].append(_run_semantic_script(problem, seed, variant))
        seconds = {label: float(np.mean([run.cpu_seconds for run in runs])) for label, runs in results.items()}
        for setup in (STANDARD_SETUP, RDO_SETUP):
            seconds[setup] = time_runs(problem, setup, options.select(5, 50))
        for label, run_seconds in seconds.items():
            yield Figure(f"{problem}, {label}", 1000 * run_seconds, "ms")
            if label != "plain DEAP":
                yield Figure(f"{problem}, {label}: speedup", seconds["plain DEAP"] / run_seconds)
            if problem == "R1" and label in results:
                errors = [run.best_error for run in results[label]]
                yield Figure(f"{problem}, {label}: median error", float(np.median(errors)))


def _divide(numerator: Any, denominator: Any) -> Any:
    return np.where(denominator == 0, 1.0, np.divide(numerator, denominator))


def _log(values: Any) -> Any:
    return np.where(values == 0, 0.0, np.log(np.abs(values)))


@np.errstate(all="ignore")
def _time_array_script(seed: int, generations: int, *, uses_semdeap: bool) -> float:
    """Return the CPU seconds of the plain script, changed to evaluate whole columns of 5,000 rows."""
    problem = _create_surface_problem(input_count=5, row_count=5000)
    columns = problem.X.T.copy()
    pset = gp.PrimitiveSet("MAIN", len(columns))
    for arity, functions in ((2, (np.add, np.subtract, np.multiply, _divide)), (1, (np.sin, np.cos, np.exp, _log))):
        for function in functions:
            pset.addPrimitive(function, arity)

    def evaluate(individual: Any) -> tuple[float]:
        outputs = gp.compile(individual, pset)(*columns)
        return (float(np.fmin(np.abs(outputs - problem.y), MAX_CASE_ERROR).sum()),)

    toolbox = plain_deap.build_script("F12", semdeap.SemanticTree if uses_semdeap else gp.PrimitiveTree).toolbox
    toolbox.register("individual", lambda: creator.Program(gp.genHalfAndHalf(pset, 1, 5)))
    toolbox.register("evaluate", evaluate)
    if uses_semdeap:
        semdeap.register(toolbox, pset, problem.X, problem.y)
        toolbox.register("evaluate", toolbox.semanticError)
    plain_deap.run_script(toolbox, seed, generations=0)  # loads the kernels
    return plain_deap.run_script(toolbox, seed, generations=generations).cpu_seconds


def compare_with_numpy_script(options: BenchmarkOptions) -> Iterator[Figure]:
    """Time a script that already evaluates with NumPy, with and without `semanticError`."""
    seeds = range(options.select(1, 2))
    generations = options.select(19, 49)
    numpy_seconds = sum(_time_array_script(seed, generations, uses_semdeap=False) for seed in seeds)
    semdeap_seconds = sum(_time_array_script(seed, generations, uses_semdeap=True) for seed in seeds)
    yield Figure("with semanticError", semdeap_seconds / len(seeds), "s")
    yield Figure("speedup over NumPy evaluation", numpy_seconds / semdeap_seconds)


def compare_with_operon(options: BenchmarkOptions) -> Iterator[Figure]:
    """Measure the programs evaluated per second on R1, here and in pyoperon."""
    for case_count, full_run_count in ((20, 10), (10_000, 2)):
        run_count = options.select(1, full_run_count)
        keys: dict[str, Any] = {"cases.count": case_count}
        rate = PROGRAMS_PER_RUN / time_runs("R1", STANDARD_SETUP, 2 * run_count, **keys)
        yield Figure(f"{case_count:,} cases", rate, "programs/s")
        if options.operon_python:
            problem = load_benchmark("R1", case_count)
            task = json.dumps([problem.X.tolist(), problem.y.tolist(), run_count])
            command = [options.operon_python, str(PROJECT_ROOT / "benchmarks/operon_rate.py")]
            operon_rate = float(subprocess.check_output(command, input=task, text=True))
            yield Figure(f"{case_count:,} cases: speedup over pyoperon", rate / operon_rate)
    if not options.operon_python:
        raise MissingInputError("the ratios; pass --operon with an interpreter that has pyoperon")


def measure_table_runs(options: BenchmarkOptions) -> Iterator[Figure]:
    """Time runs on a table of ordinary size, whose target is its last column."""
    table = np.loadtxt(options.find_data("airfoil.csv"), delimiter=",", skiprows=1)
    problem = Problem(table[:, :-1], table[:, -1], constants=(1.0,), standardize=True)
    for setup in (STANDARD_SETUP, RDO_SETUP):
        yield Figure(setup, time_runs(problem, setup, options.select(1, 4), warm_up=options.is_full), "s")


def measure_parallel_speedup(options: BenchmarkOptions) -> Iterator[Figure]:
    """Compare the wall time of `semdeap.run` on a large table with one core and with two."""
    for row_count, setup, generations in ((5000, RDO_SETUP, 20), (20_000, STANDARD_SETUP, 30)):
        problem = _create_surface_problem(5, row_count)
        semdeap.run(problem, setup, n_jobs=2, generations=2)  # loads the kernels
        seconds = {}
        for job_count in (1, 2):
            start = time.perf_counter()
            semdeap.run(problem, setup, n_jobs=job_count, generations=options.select(generations // 2, generations))
            seconds[job_count] = time.perf_counter() - start
        yield Figure(f"{setup} on {row_count:,} rows", seconds[1], "s")
        yield Figure(f"{setup} on {row_count:,} rows: speedup on two cores", seconds[1] / seconds[2])


def measure_operators(options: BenchmarkOptions) -> Iterator[Figure]:
    """Time each operator. No run stops at a success, which would look like speed."""
    keys: dict[str, Any] = {"success.stop": False, "generations": options.select(30, 100)}
    for problem in ("R1", "NPAR6"):
        for setup in (*OPERATORS, "SEM|X", RDO_SETUP, "M+SDO 0.3", "M+CSDO 0.3"):
            run_count = 1 if setup in ("LDO", "GDO") else options.select(4, 8)
            yield Figure(f"{problem}, {setup}", 1000 * time_runs(problem, setup, run_count, **keys), "ms")


def measure_scaling(options: BenchmarkOptions) -> Iterator[Figure]:
    """Time runs of 30 generations of 500 programs on 20 cases, with one dimension varied."""
    dimensions: dict[str, dict[int, tuple[str | Problem, dict[str, Any]]]] = {
        "cases": {count: ("R2", {"cases.count": count, "generations": 5}) for count in (100, 1000, 10_000, 100_000)},
        "programs": {count: ("R2", {"population": count}) for count in (100, 1000, 10_000)},
        "generations": {count: ("R2", {"generations": count}) for count in (10, 100, 1000)},
        "inputs": {count: (_create_surface_problem(count, 200), {}) for count in (1, 5, 50)},
        "bits": {count: (f"boolean/NCMP{count}", {}) for count in (6, 10, 14, 16)},
    }
    for dimension, variants in dimensions.items():
        for setup in (STANDARD_SETUP, RDO_SETUP):
            for count, (problem, changed_keys) in variants.items():
                keys: dict[str, Any] = {"success.stop": False, "generations": 30, **changed_keys}
                run_count = options.select(1, 1 if count >= 1000 else 4)
                warm_up = options.is_full or count < max(variants)
                seconds = time_runs(problem, setup, run_count, warm_up, **keys)
                yield Figure(f"{setup}, {count:,} {dimension}", 1000 * seconds, "ms")


def measure_sgx_memory(_options: BenchmarkOptions) -> Iterator[Figure]:
    """Measure the memory of one run of SGX on the 11-bit multiplexer, at the review's size."""
    keys: dict[str, Any] = {"parent": "review", "success.stop": False}
    yield Figure("SGX on IMUX11", time_runs("IMUX11", "SGX", 1, **keys), "s")
    yield Figure("SGX on IMUX11: peak memory", get_peak_megabytes(), "MB")


def measure_modularity_analysis(options: BenchmarkOptions) -> Iterator[Figure]:
    """Time the thesis's modularity analysis of R1."""
    program_count = options.select(100_000, 1_000_000)
    start = get_cpu_time()
    semdeap.measure_modularity("R1", modularity__programs=program_count)
    yield Figure(f"{program_count:,} programs", get_cpu_time() - start, "s")
    yield Figure(f"{program_count:,} programs: peak memory", get_peak_megabytes(), "MB")
