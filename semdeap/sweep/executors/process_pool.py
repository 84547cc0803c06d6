"""An executor with worker processes on the local machine.

`concurrent.futures.ProcessPoolExecutor` is unsuitable: one crashed worker breaks the whole pool, the task that caused
the crash is unknown, and a running task cannot be stopped.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from multiprocessing.connection import Connection, wait
from typing import Any, NoReturn

from semdeap.sweep.executors.dispatch import Task, TaskResult, redirect_stdout_to_stderr, run_task

# A forked worker inherits the loaded kernels, which a spawned worker needs a second to load.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def _exit_with_parent() -> NoReturn:
    """Block until the parent process has exited, and then exit this worker."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _serve_tasks(connection: Connection) -> None:
    """Run the main loop of a worker: receive tasks from `connection`, and send back their results."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    redirect_stdout_to_stderr()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            connection.send(run_task(connection.recv()))


class ProcessPool:
    """An `Executor` with up to `worker_count` processes, which are started on demand and connected by pipes."""

    def __init__(self, worker_count: int, start_method: str | None = None) -> None:
        """Create an empty pool. `start_method` is that of `multiprocessing`; the default is `fork` on Linux."""
        self.worker_count = worker_count
        self._context: Any = multiprocessing.get_context(start_method or _START_METHOD)
        self._processes: dict[Connection, multiprocessing.Process] = {}
        self._running_tasks: dict[Connection, Task] = {}

    def has_capacity(self) -> bool:
        """Return whether a worker is idle or can be started."""
        return len(self._running_tasks) < self.worker_count

    def has_pending_tasks(self) -> bool:
        """Return whether the result of a submitted task has not been collected yet."""
        return bool(self._running_tasks)

    def submit(self, task: Task) -> None:
        """Send `task` to an idle worker, or to a new one."""
        idle_connections = (connection for connection in self._processes if connection not in self._running_tasks)
        connection = next(idle_connections, None) or self._start_worker()
        self._running_tasks[connection] = task
        with contextlib.suppress(ConnectionError):  # `collect_results` reports the crashed worker
            connection.send(task)

    def collect_results(self, timeout: float = 1.0) -> list[tuple[Task, TaskResult]]:
        """Wait up to `timeout` seconds, and return the tasks that have finished or whose workers have crashed."""
        results = []
        connection: Any
        for connection in wait(list(self._running_tasks), timeout):
            try:
                result = connection.recv()
            except EOFError, OSError:
                exit_status = self._kill_worker(connection)
                result = TaskResult(failure=f"its worker died with exit status {exit_status}")
            results.append((self._running_tasks.pop(connection), result))
        return results

    def close(self) -> None:
        """Kill all workers."""
        for connection in list(self._processes):
            self._kill_worker(connection)

    def _start_worker(self) -> Connection:
        """Start a worker process, and return the connection to it."""
        parent_connection, child_connection = self._context.Pipe()
        process = self._context.Process(target=_serve_tasks, args=(child_connection,), daemon=True)
        process.start()
        child_connection.close()
        self._processes[parent_connection] = process
        return parent_connection

    def _kill_worker(self, connection: Connection) -> int | None:
        """Kill and remove the worker at `connection`, and return its exit status."""
        process = self._processes.pop(connection)
        process.kill()
        process.join()
        connection.close()
        return process.exitcode
