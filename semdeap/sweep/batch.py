"""The task that a sweep sends to a worker: several runs of one run group."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from semdeap.jit.clock import get_cpu_time
from semdeap.sweep.run_group import RunGroup, RunRecord, TrainingCases

_TIME_LIMIT = 5.0  # seconds; a batch whose duration was underestimated leaves its remaining runs to the scheduler


class BatchResult(NamedTuple):
    """The return value of a batch.

    Attributes:
        records: The records of the batch's first runs; all of them unless it exceeded its time limit.
        seconds_per_run: The mean CPU time of those runs.
    """

    records: list[RunRecord]
    seconds_per_run: float


@dataclass(frozen=True)
class Batch:
    """A task that executes runs of one group.

    Attributes:
        group: The problem and the setup.
        runs: The numbers of the runs.
        crash_count: The number of earlier attempts at these runs that returned no result.
        training_cases: The cases of every run, if the group resamples them.
    """

    group: RunGroup
    runs: Sequence[int]
    crash_count: int = 0
    training_cases: Sequence[TrainingCases] = ()

    @classmethod
    def create(cls, group: RunGroup, runs: Sequence[int], crash_count: int = 0) -> Batch:
        """Return a batch with the training cases of its `runs`.

        The cases are sampled here rather than in the worker, since NumPy's last bit depends on the processor.
        """
        if not group.resamples_cases:
            return cls(group, runs, crash_count)
        return cls(group, runs, crash_count, [group.sample_training_cases(run) for run in runs])

    def __call__(self) -> BatchResult:
        """Execute the runs in order, until all are done or `_TIME_LIMIT` has passed."""
        start_cpu_time = get_cpu_time()
        deadline = time.monotonic() + _TIME_LIMIT
        records = []
        for run, training_cases in itertools.zip_longest(self.runs, self.training_cases):
            records.append(self.group.execute_run(run, training_cases))
            if time.monotonic() > deadline:
                break
        return BatchResult(records, (get_cpu_time() - start_cpu_time) / len(records))
