"""The parent process of one host's workers. Run this module with `python -m`, a worker count, and their arguments.

It replaces `scoop.launch`, which starts SCOOP's own workers and exits with status 0 even if the script fails.
"""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence

from semdeap.sweep.executors.dispatch import HOST_VARIABLE


def run_workers(worker_count: int, arguments: Sequence[str]) -> int:
    """Run `worker_count` workers with `arguments`, and return the origin's exit status, or 0 on another host.

    The first worker is the origin if `arguments` has `--origin`. The workers exit when this process does.
    """
    environment = os.environ | {HOST_VARIABLE: f"{socket.gethostname()}/{os.getpid()}"}
    command = [sys.executable, "-m", "semdeap.sweep.executors.cluster.worker", *arguments]
    processes = [subprocess.Popen(command, env=environment)]
    has_origin = "--origin" in command
    if has_origin:
        command.remove("--origin")
    try:
        for _ in range(worker_count - 1):
            processes.append(subprocess.Popen(command, env=environment))
        if has_origin:
            status = processes[0].wait()
            return status if status >= 0 else 1
        for process in processes:
            process.wait()
        return 0
    finally:
        for process in processes:
            process.terminate()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_workers(int(sys.argv[1]), sys.argv[2:]))
