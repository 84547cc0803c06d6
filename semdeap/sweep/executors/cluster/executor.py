"""An executor for SCOOP's workers, on which a task may be executed twice or never return."""

import contextlib
import time
from dataclasses import dataclass, field
from typing import Any

import scoop
import zmq
from scoop import _control, futures
from scoop._comm.scoopexceptions import Shutdown

from semdeap.errors import print_notice
from semdeap.sweep.executors.dispatch import Task, TaskResult, run_task
from semdeap.sweep.executors.process_pool import ProcessPool

_POLL_INTERVAL = 0.01  # seconds
_SEND_TIMEOUT_MS = 5000  # without one, sending to a dead broker blocks forever
_MIN_RESUBMIT_TIMEOUT = 30.0  # seconds
_RESUBMIT_TIMEOUT_FACTOR = 3  # times the longest round trip so far
_JOBS_PER_REMOTE_WORKER = 2  # one running and one queued


@dataclass(eq=False)
class _Job:
    """A submitted task.

    Attributes:
        task: The task.
        submit_time: The value of `time.monotonic` when it was submitted.
        futures: SCOOP's futures for it: none before it is sent, and two after it is resubmitted.
    """

    task: Task
    submit_time: float = field(default_factory=time.monotonic)
    futures: list[Any] = field(default_factory=list)


class ScoopExecutor:
    """An `Executor` that runs in SCOOP's origin process.

    The origin must stay responsive to write results, so it delegates its own tasks to one local subprocess. When that
    subprocess is idle, it also repeats tasks that SCOOP has not returned. The sweep therefore completes even if all
    other workers are lost.
    """

    def __init__(self) -> None:
        self.worker_count = scoop.SIZE
        self._local_pool = ProcessPool(1, "spawn")
        self._local_job: _Job | None = None
        self._remote_jobs: list[_Job] = []
        self._max_remote_jobs = _JOBS_PER_REMOTE_WORKER * (self.worker_count - 1)
        self._resubmit_timeout = _MIN_RESUBMIT_TIMEOUT
        _control.execQueue.socket.socket.setsockopt(zmq.SNDTIMEO, _SEND_TIMEOUT_MS)

    def has_capacity(self) -> bool:
        """Return whether `submit` may be called now."""
        return self._local_pool.has_capacity() or len(self._remote_jobs) < self._max_remote_jobs

    def has_pending_tasks(self) -> bool:
        """Return whether the result of a submitted task has not been collected yet."""
        return bool(self._remote_jobs or self._local_job)

    def submit(self, task: Task) -> None:
        """Start `task` in the local subprocess if that is idle, and otherwise queue it for SCOOP."""
        if self._local_pool.has_capacity():
            self._start_local_job(_Job(task))
        else:
            self._remote_jobs.append(_Job(task))

    def collect_results(self) -> list[tuple[Task, TaskResult]]:
        """Wait briefly, and return the finished tasks with their results."""
        if self._local_pool.has_capacity() and self._remote_jobs:
            self._start_local_job(self._remote_jobs[0])  # the oldest, whose host may be lost
        if self._max_remote_jobs:
            try:
                self._exchange_messages()
            except Shutdown, zmq.ZMQError:
                print_notice("SCOOP has shut down; continuing with the local worker only")
                self._max_remote_jobs = 0

        results = self._collect_remote_results()
        for _, result in self._local_pool.collect_results(0 if results else _POLL_INTERVAL):
            if self._local_job:  # None if a remote worker finished the same job first
                results.append((self._local_job.task, result))
                self._remove_job(self._local_job)
        return results

    def close(self) -> None:
        """Kill the local subprocess. The launcher terminates SCOOP's workers."""
        self._local_pool.close()

    def _start_local_job(self, job: _Job) -> None:
        self._local_job = job
        self._local_pool.submit(job.task)

    def _exchange_messages(self) -> None:
        """Send the new remote jobs, resubmit the overdue ones once, and receive the available results."""
        now = time.monotonic()
        for job in self._remote_jobs:
            is_overdue = len(job.futures) == 1 and now - job.submit_time > self._resubmit_timeout
            if not job.futures or is_overdue:
                job.futures.append(futures.submit(run_task, job.task))
        futures.wait((), timeout=0)

    def _collect_remote_results(self) -> list[tuple[Task, TaskResult]]:
        """Remove the remote jobs that have a result, and return their tasks with the results."""
        results = []
        for job in list(self._remote_jobs):
            finished_futures = [future for future in job.futures if future._ended() and future.resultValue]
            if not finished_futures:
                continue
            if len(job.futures) == 1:  # the round trip of a resubmitted job includes the timeout
                round_trip = time.monotonic() - job.submit_time
                self._resubmit_timeout = max(self._resubmit_timeout, _RESUBMIT_TIMEOUT_FACTOR * round_trip)
            results.append((job.task, finished_futures[0].resultValue))
            self._remove_job(job)
        return results

    def _remove_job(self, job: _Job) -> None:
        """Stop tracking `job`, so that a second result for it is discarded."""
        if job is self._local_job:
            self._local_job = None
        with contextlib.suppress(ValueError):
            self._remote_jobs.remove(job)
        for future in job.futures:
            future._delete()
