"""The Python interface for a single run, and for the modularity analysis of a single problem."""

import dataclasses
from typing import Any

from deap import tools

from semdeap.config.experiment import Experiment
from semdeap.config.seeds import depends_on_run_number, get_run_problem, identify_run, is_derived_seed
from semdeap.errors import InputError
from semdeap.params.experiment_parser import create_experiment
from semdeap.problems.problem import Problem
from semdeap.programs.program import Program
from semdeap.search.factory import create_search, run_search
from semdeap.search.gp.run import GeneticProgramming
from semdeap.search.interface import History
from semdeap.settings_schema import resolve_job_count, validate_value
from semdeap.sweep import subgoals
from semdeap.trees.tree import MAX_PARSED_NODES, SemanticTree
lazy from semdeap.modularity.monotonicity import Modularity


def _create_single_experiment(keys: dict[str, Any], **arguments: Any) -> tuple[Experiment, str]:
    """Return the experiment that `keys` and `arguments` define, and the name of its only problem."""
    if conflicting_keys := keys.keys() & arguments.keys():
        key = min(conflicting_keys)
        raise InputError(f"pass the {key.removesuffix('s')} as an argument, not as the key '{key}'")
    experiment = create_experiment(keys | arguments)
    if len(experiment.problems) > 1 or len(experiment.setups) > 1:
        raise InputError(
            f"expected one problem and one setup, not {len(experiment.problems)} and {len(experiment.setups)}; "
            "use a sweep for several"
        )
    return experiment, next(iter(experiment.problems))


def _restore_sweep_state(
    experiment: Experiment, problem_name: str, seed: int, split: int | None
) -> tuple[Experiment, int]:
    """Return `experiment` with the seed of the sweep that `seed` was derived from, if any, and the run number.

    In addition to `seed`, a run's cases can depend on its number, and its subgoal on the sweep's seed.
    """
    (setup,) = experiment.setups
    problem = experiment.problems[problem_name]
    needs_run_number = split is None and depends_on_run_number(problem_name, problem, setup.settings)
    needs_sweep_seed = bool(setup.settings.subgoal_weight) and not experiment.subgoal_file
    run_number = 0 if split is None else validate_value("split", split, int, low=0)
    if not (is_derived_seed(seed) and (needs_run_number or needs_sweep_seed)):
        return experiment, run_number

    identity = identify_run(seed, problem_name, setup.name)
    if identity is None:
        argument = "split=row.run" if needs_run_number else "subgoal__file, the path of the sweep's subgoals.json"
        raise InputError(
            f"seed {seed} is in the range of a sweep's run seeds, but does not identify a run of '{setup.name}' on "
            f"'{problem_name}'; also pass {argument}, or use a seed below 2**32 for a new run"
        )
    sweep_seed, recovered_run_number = identity
    if needs_run_number:
        run_number = recovered_run_number
    return dataclasses.replace(experiment, seed=sweep_seed), run_number


def _find_subgoal(experiment: Experiment, problem_name: str) -> Any:
    """Return the subgoal from the experiment's subgoal file, or from a modularity analysis if the setup needs one."""
    (setup,) = experiment.setups
    subgoal = subgoals.load_user_subgoals(experiment).get(problem_name)
    if subgoal is None and setup.settings.subgoal_weight:
        return subgoals.ModularityTask.from_experiment(experiment, problem_name)().best_subgoal
    return subgoal


def _create_logbook(history: History) -> tools.Logbook:
    """Return `history` as a DEAP logbook with one record per generation."""
    logbook = tools.Logbook()
    logbook.header = ["gen", *history.columns]
    for generation, row in enumerate(history.rows.tolist()):
        logbook.record(gen=generation, **dict(zip(history.columns, row, strict=True)))
    return logbook


def run(
    problem: str | Problem | dict[str, Any],
    setup: str | dict[str, Any] = "M+RDO 0.3",
    seed: int = 1,
    split: int | None = None,
    n_jobs: int = 1,
    **keys: Any,
) -> tuple[SemanticTree | Program, tools.Logbook]:
    """Run one setup once on one problem.

    Args:
        problem: A benchmark's name, a `Problem`, or a dictionary that describes a table as in a parameter file.
        setup: A name in the thesis's notation, or a dictionary as in a parameter file.
        seed: The random seed. The `seed` of a row in a sweep's `runs.csv`, with that sweep's keys, reproduces the
            row's run exactly.
        split: The run number, which selects the fold or the cases if those differ between runs. By default it is
            recovered from the seed of a sweep's row, and is 0 for any other seed.
        n_jobs: The number of threads for genetic programming on a table of at least 1,000 rows, or -1 for one per
            core. It does not affect the result.
        **keys: Any keys of a parameter file, with `__` for a dot: `tournament__size` sets `tournament.size`.

    Returns:
        The best-of-run program, and a logbook with one record per generation. The program is a `SemanticTree`, or a
        `Program` if it has several outputs, has over a million nodes (as under SGX), or was found by FIT.
    """
    if keys.get("runs", 1) != 1:
        raise InputError(f"runs must be 1, not {keys['runs']!r}; for several runs, vary the seed or use a sweep")
    experiment, problem_name = _create_single_experiment(keys, problems=[problem], setups=[setup], seed=seed)
    (resolved_setup,) = experiment.setups
    if resolved_setup.estimator:
        raise InputError(
            f"setup '{resolved_setup.name}' is an estimator, which has no program to return; "
            "fit it directly, or use a sweep"
        )
    thread_count = resolve_job_count(n_jobs)
    if thread_count > 1 and not resolved_setup.mix:
        raise InputError(
            f"n_jobs must be 1 for FIT, not {n_jobs}, since its result depends on the number of cores; "
            "use SemanticRegressor's n_jobs instead"
        )

    settings = resolved_setup.settings
    seed = experiment.seed % 2**63  # a non-negative int64
    experiment, run_number = _restore_sweep_state(experiment, problem_name, seed, split)
    run_problem = get_run_problem(problem_name, experiment.problems[problem_name], settings, seed, run_number)
    search = create_search(resolved_setup, experiment.memory_mb, _find_subgoal(experiment, problem_name), thread_count)
    result = run_search(search, run_problem, settings, seed)

    best = result.best
    assert best is not None
    logbook = _create_logbook(result.history)
    if isinstance(search, GeneticProgramming) and len(best.outputs) == 1 and not best.exceeds(MAX_PARSED_NODES):
        return SemanticTree.from_program(best, search.pset), logbook
    return best, logbook


def measure_modularity(problem: str | Problem | dict[str, Any], **keys: Any) -> Modularity:
    """Analyze the functional modularity of one problem (thesis chapter 7).

    Args:
        problem: As for `run`.
        **keys: Any keys of a parameter file, such as `modularity__programs`.
    """
    experiment, problem_name = _create_single_experiment(keys, problems=[problem])
    return subgoals.ModularityTask.from_experiment(experiment, problem_name)()
