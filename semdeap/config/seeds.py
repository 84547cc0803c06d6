"""The seed and the fitness cases of a run, which depend only on its sweep seed, problem, setup and number."""

import hashlib
import itertools

from semdeap.config.experiment import Experiment
from semdeap.config.settings import Settings
from semdeap.problems.benchmarks import BENCHMARKS, load_benchmark
from semdeap.problems.problem import Problem
from semdeap.problems.regression_benchmarks import RegressionBenchmark
from semdeap.problems.splits import Folds

_SEED_BYTES = 6  # a spreadsheet keeps 15 decimal digits, which 48 bits do not exceed

# The search space of `identify_run`.
_DEFAULT_SEED_RUN_COUNT = 50_000  # run numbers that are tried with the default sweep seed
_SMALL_SEED_COUNT = 2_100  # sweep seeds that are tried with the default run count; this covers calendar years


def derive_seed(*identifiers: object) -> int:
    """Return a 48-bit hash of the `repr` of `identifiers`, which must be built-in strings and integers."""
    return int.from_bytes(hashlib.blake2b(repr(identifiers).encode(), digest_size=_SEED_BYTES).digest())


def is_derived_seed(seed: int) -> bool:
    """Return whether `seed` is probably a result of `derive_seed`. One result in 65,536 is not recognized."""
    return 2**32 <= seed < 2 ** (8 * _SEED_BYTES)


def identify_run(seed: int, problem: str, setup: str) -> tuple[int, int] | None:
    """Return the sweep seed and the run number from which `seed` was derived for `problem` and `setup`, or None.

    The derivation is a hash, so this is a brute-force search over the likely candidates.
    """
    default_seed_runs = zip(range(_DEFAULT_SEED_RUN_COUNT), itertools.repeat(Experiment.seed))
    small_seed_runs = itertools.product(range(Experiment.run_count), range(_SMALL_SEED_COUNT))
    for run, sweep_seed in itertools.chain(default_seed_runs, small_seed_runs):
        if derive_seed(sweep_seed, problem, setup, run) == seed:
            return sweep_seed, run
    return None


def depends_on_run_number(name: str, user_problem: Problem | None, settings: Settings) -> bool:
    """Return whether the result of `get_run_problem` for these arguments depends on its argument `run`."""
    if user_problem:
        if isinstance(user_problem.source, Folds):
            return True
        return user_problem.source is not None and settings.resample_each_run
    benchmark = BENCHMARKS[name]
    return settings.resample_each_run and benchmark.is_resamplable and not isinstance(benchmark, RegressionBenchmark)


def get_run_problem(name: str, user_problem: Problem | None, settings: Settings, seed: int, run: int) -> Problem:
    """Return the problem with the fitness cases of one run.

    With `cases.each_run`, the cases of a `RegressionBenchmark` are sampled from `seed`, as in ECJ. Those of all other
    problems depend on `run`, so that all setups get the same cases.

    Args:
        name: The name of a benchmark. It is ignored if `user_problem` is given.
        user_problem: The user's problem, or None for a benchmark.
        settings: Supplies the `cases.*` keys.
        seed: The seed of the run.
        run: The number of the run.
    """
    if user_problem:
        if user_problem.source is None:
            return user_problem
        return user_problem.source.create_run_problem(user_problem, run, each_run=settings.resample_each_run)

    benchmark = BENCHMARKS[name]
    if not benchmark.is_resamplable:
        return load_benchmark(name)
    if not settings.resample_each_run:
        return load_benchmark(name, settings.case_count, settings.case_set)
    run_identifier = seed if isinstance(benchmark, RegressionBenchmark) else run
    return load_benchmark(name, settings.case_count, run_identifier + 1)  # case seed 0 selects the default cases
