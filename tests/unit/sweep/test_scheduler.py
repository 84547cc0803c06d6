"""The order and size of batches. Their results are simulated, so no run is executed."""

import numpy as np

from semdeap.params.experiment_parser import create_experiment
from semdeap.sweep.batch import BatchResult
from semdeap.sweep.executors.dispatch import TaskResult
from semdeap.sweep.planning import create_run_groups
from semdeap.sweep.run_group import RunRecord
from semdeap.sweep.scheduler import BatchScheduler

SECONDS_PER_RUN = {"X 1.0": 0.001, "M 1.0": 0.1}


def simulate_sweep(run_count, crashing_run=None):
    """Return the batches of a sweep on one worker in order, and its records. `crashing_run` kills its worker."""
    groups = create_run_groups(create_experiment({"problems": "R1", "setups": list(SECONDS_PER_RUN)}), subgoals={})
    batches = []
    records = []
    scheduler = BatchScheduler({group: np.arange(run_count) for group in groups}, 1, records.extend)
    while batch := scheduler.get_next_task():
        batches.append(batch)
        batch_result = BatchResult([RunRecord(run, {}) for run in batch.runs], SECONDS_PER_RUN[batch.group.setup.name])
        result = TaskResult(failure="crash") if crashing_run in batch.runs else TaskResult(batch_result)
        scheduler.handle_results([(batch, result)])
    return batches, records


def test_every_group_is_first_timed_with_one_run():
    batches, _ = simulate_sweep(50)
    assert [(batch.group.setup.name, batch.runs) for batch in batches[:2]] == [("X 1.0", [0]), ("M 1.0", [0])]


def test_slowest_group_is_scheduled_first():
    batches, _ = simulate_sweep(50)
    durations = [SECONDS_PER_RUN[batch.group.setup.name] for batch in batches[2:]]
    assert durations == sorted(durations, reverse=True)


def test_only_crashing_run_is_recorded_as_failed():
    _, records = simulate_sweep(50, crashing_run=7)
    assert sorted(record.run for _, record in records) == sorted([*range(50)] * 2)
    assert [record.run for _, record in records if record.failure_details] == [7, 7]
