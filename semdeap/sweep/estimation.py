"""Estimates the CPU time of a sweep from a sample of truncated runs."""

import math
import random
import statistics
import time
from dataclasses import replace

from semdeap.sweep.run_group import RunGroup

_SAMPLING_SECONDS = 3  # sampling stops when both the wall time and the sum of the estimates exceed this
_MAX_SAMPLE_SIZE = 200  # runs
_GP_TRIAL_SECONDS = 1  # the length of a truncated run of genetic programming
_SOLVER_TRIAL_GENERATIONS = 5  # the length of a truncated run of the solver


def _estimate_run_seconds(group: RunGroup, run: int) -> float:
    """Return the CPU time of run number `run` of `group`, extrapolated from a truncated run."""
    setup = group.setup
    settings = setup.settings
    if setup.mix:
        trial_settings = replace(settings, min_seconds=0, max_seconds=_GP_TRIAL_SECONDS)
    else:
        trial_generations = min(settings.generations, _SOLVER_TRIAL_GENERATIONS)
        trial_settings = replace(settings, generations=trial_generations, min_seconds=0, max_seconds=0)
    result = replace(group, setup=replace(setup, settings=trial_settings)).run_search(run)

    is_complete = setup.estimator or (result.train.error == 0 and settings.stop_on_success)
    if is_complete:
        return result.cpu_seconds
    scale = settings.generations / (len(result.history.rows) or trial_settings.generations)
    if setup.mix and settings.max_evaluations:
        scale = min(scale, settings.max_evaluations / (result.evaluations or 1))
    return min(max(result.cpu_seconds * scale, settings.min_seconds), settings.max_seconds or math.inf)


def estimate_cpu_seconds(groups: list[RunGroup], runs_per_group: int) -> tuple[float, int]:
    """Return the estimated CPU time of `runs_per_group` runs of all `groups`, and the number of sampled runs."""
    shuffled_groups = list(groups)
    random.Random(0).shuffle(shuffled_groups)
    total_run_count = len(groups) * runs_per_group
    deadline = time.monotonic() + _SAMPLING_SECONDS
    estimates: list[float] = []
    for run in range(min(total_run_count, _MAX_SAMPLE_SIZE)):
        if sum(estimates) >= _SAMPLING_SECONDS and time.monotonic() >= deadline:
            break
        estimates.append(_estimate_run_seconds(shuffled_groups[run % len(groups)], run))
    return statistics.fmean(estimates) * total_run_count, len(estimates)


def format_cpu_time(seconds: float) -> str:
    """Return `seconds` in the largest unit that it reaches, as in `1.5 CPU hours`."""
    for unit, unit_seconds in (("hours", 3600), ("minutes", 60)):
        if seconds >= unit_seconds:
            return f"{seconds / unit_seconds:,.1f} CPU {unit}"
    return f"{seconds:.1f} CPU seconds"
