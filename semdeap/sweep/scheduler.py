"""Divides the missing runs of a sweep into batches, and decides their order."""

import collections
import heapq
from collections.abc import Callable
from dataclasses import dataclass

from semdeap.problems.arrays import Array
from semdeap.sweep.batch import Batch
from semdeap.sweep.executors.dispatch import TaskResult
from semdeap.sweep.run_group import RunGroup, RunRecord

_MAX_BATCH_SECONDS = 0.5  # target duration of a batch, which amortizes the cost of sending it
_MIN_BATCH_SECONDS = 0.02  # target duration at the end of the sweep
_MIN_BATCHES_PER_WORKER = 4  # in the remaining work; shrinking the batches lets the workers finish together
_MAX_RUNS_PER_TIMED_RUN = 8  # limits a batch while its group's estimate rests on few runs
_MAX_BATCH_RUNS = 1000
_MAX_BATCH_CASES = 100_000  # resampled training cases that are sent with a batch
_MAX_CRASHES = 3  # before a run is recorded as failed

type RecordCallback = Callable[[list[tuple[RunGroup, RunRecord]]], None]


@dataclass
class _GroupTiming:
    """The measured CPU time of a group's runs.

    Attributes:
        initial_estimate: The seconds per run of its first batch.
        run_count: The number of timed runs.
        total_seconds: Their total time. It starts above 0, since it is a divisor.
    """

    initial_estimate: float
    run_count: int = 0
    total_seconds: float = 1e-9


def _get_max_batch_runs(group: RunGroup) -> int:
    """Return the maximum number of runs in a batch of `group`."""
    if not group.resamples_cases:
        return _MAX_BATCH_RUNS
    case_count = group.setup.settings.case_count or (len(group.problem_data.y) if group.problem_data else 1)
    return min(_MAX_BATCH_RUNS, _MAX_BATCH_CASES // case_count)


class BatchScheduler:
    """A `TaskSource` that schedules longest processing time first.

    Every group is first timed with a single run. The slowest groups then go first, so that the sweep ends with short
    batches.
    """

    def __init__(self, missing_runs: dict[RunGroup, Array], worker_count: int, on_records: RecordCallback) -> None:
        """Schedule the run numbers `missing_runs` on `worker_count` workers, and pass their records to `on_records`."""
        self._unscheduled_runs = dict(missing_runs)
        self._worker_count = worker_count
        self._on_records = on_records
        self._timings: dict[RunGroup, _GroupTiming] = {}
        self._untimed_groups = collections.deque(missing_runs)
        self._timed_groups: list[tuple[float, int, RunGroup]] = []  # a max-heap by seconds per run, then by arrival
        self._remaining_seconds = 0.0  # the estimated time of the unscheduled runs of timed groups
        # The first run of every group, and later the runs to retry.
        self._priority_batches = collections.deque(
            self._take_batch(group, 1) for group in missing_runs if self._has_unscheduled_runs(group)
        )

    def get_next_task(self) -> Batch | None:
        """Return the next batch, or None if no run is unscheduled."""
        if self._priority_batches:
            return self._priority_batches.popleft()
        # A group whose first run has not returned yet is among the slowest.
        if untimed_group := self._find_untimed_group():
            return self._take_batch(untimed_group, 1)
        group = self._find_slowest_group()
        if group is None:
            return None
        batch = self._take_batch(group, self._compute_batch_size(group))
        self._remaining_seconds -= len(batch.runs) * self._timings[group].initial_estimate
        return batch

    def handle_results(self, results: list[tuple[Batch, TaskResult]]) -> None:
        """Pass on the records in `results`, and reschedule the runs that their batches did not complete."""
        finished_runs = []
        for batch, result in results:
            group = batch.group
            crash_count = batch.crash_count
            records = []
            if result.failure:
                crash_count += 1
                if crash_count == _MAX_CRASHES:
                    cause = result.failure.strip().splitlines()[-1]
                    records = [group.create_failure_record(batch.runs[0], cause, result.failure)]
            else:
                records, seconds_per_run = result.value
                self._update_timing(group, len(records), seconds_per_run)
            # The runs are retried one per batch, which isolates a run that crashes its worker.
            self._priority_batches += [Batch.create(group, [run], crash_count) for run in batch.runs[len(records) :]]
            finished_runs += [(group, record) for record in records]
        self._on_records(finished_runs)

    def _has_unscheduled_runs(self, group: RunGroup) -> bool:
        return len(self._unscheduled_runs[group]) > 0

    def _take_batch(self, group: RunGroup, max_run_count: int) -> Batch:
        """Remove up to `max_run_count` unscheduled runs of `group`, and return them as a batch."""
        runs = self._unscheduled_runs[group]
        self._unscheduled_runs[group] = runs[max_run_count:]
        return Batch.create(group, runs[:max_run_count].tolist())

    def _find_untimed_group(self) -> RunGroup | None:
        """Return the first group that has unscheduled runs and no timing, or None."""
        while self._untimed_groups:
            group = self._untimed_groups[0]
            if group not in self._timings and self._has_unscheduled_runs(group):
                return group
            self._untimed_groups.popleft()
        return None

    def _find_slowest_group(self) -> RunGroup | None:
        """Return the slowest timed group that has unscheduled runs, or None."""
        while self._timed_groups:
            _, _, group = self._timed_groups[0]
            if self._has_unscheduled_runs(group):
                return group
            heapq.heappop_max(self._timed_groups)
        return None

    def _compute_batch_size(self, group: RunGroup) -> int:
        """Return the number of runs in the next batch of the timed `group`."""
        timing = self._timings[group]
        balanced_seconds = self._remaining_seconds / (_MIN_BATCHES_PER_WORKER * self._worker_count)
        target_seconds = min(_MAX_BATCH_SECONDS, max(_MIN_BATCH_SECONDS, balanced_seconds))
        run_count = int(target_seconds * timing.run_count / timing.total_seconds)
        return max(1, min(run_count, _MAX_RUNS_PER_TIMED_RUN * timing.run_count, _get_max_batch_runs(group)))

    def _update_timing(self, group: RunGroup, run_count: int, seconds_per_run: float) -> None:
        """Record that `run_count` runs of `group` took `seconds_per_run` on average."""
        if group not in self._timings:
            heapq.heappush_max(self._timed_groups, (seconds_per_run, -len(self._timings), group))
            self._timings[group] = _GroupTiming(seconds_per_run)
            self._remaining_seconds += seconds_per_run * len(self._unscheduled_runs[group])
        timing = self._timings[group]
        timing.run_count += run_count
        timing.total_seconds += run_count * seconds_per_run
