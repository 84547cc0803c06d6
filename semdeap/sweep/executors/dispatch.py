"""The interfaces of task sources and executors, and the event loop that connects them."""

import os
import socket
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from semdeap.errors import pluralize

type Task = Callable[[], Any]  # must be picklable and free of side effects, since it may be executed twice

# The environment variable that identifies the host of a cluster worker, as `<host name>/<its parent's process id>`.
HOST_VARIABLE = "SEMDEAP_HOST"


@dataclass(frozen=True)
class TaskResult:
    """The outcome of a task.

    Attributes:
        value: The task's return value, unless it failed.
        failure: The traceback of its exception, or the exit status of its crashed worker. It is empty on success.
        worker: The host and the process id of the worker, unless it crashed.
    """

    value: Any = None
    failure: str = ""
    worker: tuple[str, int] | None = None


class TaskSource(Protocol):
    """Produces tasks, and consumes their results."""

    def get_next_task(self) -> Task | None:
        """Return the next task, or None if none is available now. Later results may make more available."""

    def handle_results(self, results: list[tuple[Any, TaskResult]]) -> None:
        """Process `results`, which are pairs of a task and its result."""


class Executor(Protocol):
    """Executes tasks asynchronously on `worker_count` workers."""

    worker_count: int

    def has_capacity(self) -> bool:
        """Return whether `submit` may be called now."""

    def has_pending_tasks(self) -> bool:
        """Return whether the result of a submitted task has not been collected yet."""

    def submit(self, task: Task) -> None:
        """Start executing `task`."""

    def collect_results(self) -> list[tuple[Task, TaskResult]]:
        """Wait briefly, and return the finished tasks with their results. Every task is returned exactly once."""

    def close(self) -> None:
        """Terminate the workers."""


def redirect_stdout_to_stderr() -> None:
    """Redirect this worker's standard output, so that what plugins print is not mixed into the sweep's summary."""
    os.dup2(2, 1)


def run_task(task: Task) -> TaskResult:
    """Execute `task` in this worker, and return its value or the traceback of its exception."""
    worker = (os.environ.get(HOST_VARIABLE, socket.gethostname()), os.getpid())
    try:
        return TaskResult(task(), worker=worker)
    except Exception:
        return TaskResult(failure=traceback.format_exc(), worker=worker)


def dispatch_tasks(source: TaskSource, executor: Executor) -> str:
    """Execute all tasks of `source` on `executor`. Return a summary such as `4 workers on 2 hosts`."""
    workers: set[tuple[str, int]] = set()
    while True:
        while executor.has_capacity() and (task := source.get_next_task()) is not None:
            executor.submit(task)
        if not executor.has_pending_tasks():
            break
        results = executor.collect_results()
        if results:
            workers.update(result.worker for _, result in results if result.worker)
            source.handle_results(results)
    hosts = {host for host, _ in workers}
    return f"{pluralize(len(workers), 'worker')} on {pluralize(len(hosts), 'host')}"
