"""Startup and shutdown of SCOOP's processes, so that none is orphaned and the launcher gets the true exit status."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

import scoop
import threadpoolctl
import zmq

from semdeap.errors import print_notice
from semdeap.sweep.executors.cluster.hosts import DIRECTORY_VARIABLE
from semdeap.sweep.executors.dispatch import HOST_VARIABLE, redirect_stdout_to_stderr

_TERMINATION_TIMEOUT = 5  # seconds between SIGTERM and a forced exit
_KEEPALIVE_IDLE_TIME = 60  # seconds before TCP starts probing the connection to the broker
_POLL_INTERVAL_MS = 200  # between checks of the parent process


def _require_semdeap_launcher() -> None:
    """Exit if SCOOP's own launcher started this process, since its ports are open on every interface."""
    if HOST_VARIABLE in os.environ:
        return
    if scoop.IS_ORIGIN:
        print_notice(
            "error: SCOOP's own launcher started this script, and it listens on every interface; "
            "use `semdeap cluster`, or reinstall semdeap and run `python -m scoop` on an unchanged script"
        )
        os.kill(os.getppid(), signal.SIGTERM)  # otherwise the launcher exits with status 0
    os._exit(1)


def _call_when_orphaned(callback: Callable[[], None]) -> None:
    """Start a thread that calls `callback` when this process's parent or the broker has exited."""
    # `os.getppid` would be wrong here if the parent has already exited.
    parent_id = int(os.environ[HOST_VARIABLE].rpartition("/")[2])

    def monitor_parent_and_broker() -> None:
        connection = zmq.Context().socket(zmq.SUB)
        connection.setsockopt(zmq.IPV6, 1)
        connection.setsockopt(zmq.TCP_KEEPALIVE, 1)
        connection.setsockopt(zmq.TCP_KEEPALIVE_IDLE, _KEEPALIVE_IDLE_TIME)
        # The broker starts before any worker, so a refused connection also means that it has exited.
        events = connection.get_monitor_socket(zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED)
        connection.connect(f"tcp://{scoop.BROKER.hostname}:{scoop.BROKER.info_port}")
        while os.getppid() == parent_id and not events.poll(_POLL_INTERVAL_MS):
            pass
        callback()

    threading.Thread(target=monitor_parent_and_broker, daemon=True).start()


def _terminate_origin() -> NoReturn:
    """Send SIGTERM to this process, so that it can clean up, and force an exit after `_TERMINATION_TIMEOUT`."""
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_TERMINATION_TIMEOUT)
    os._exit(1)


def initialize_worker() -> None:
    """Prepare this worker process. Call it while SCOOP imports the script, before the worker connects."""
    _require_semdeap_launcher()
    with contextlib.suppress(OSError, KeyError):  # plugins may read files there, but not every host has the directory
        os.chdir(os.environ[DIRECTORY_VARIABLE])
    threadpoolctl.threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    redirect_stdout_to_stderr()
    _call_when_orphaned(lambda: os._exit(1))


def run_origin(main: Callable[[], int]) -> NoReturn:
    """Call `main` in the origin process, and exit with the status that it returns."""
    _require_semdeap_launcher()
    _call_when_orphaned(_terminate_origin)
    try:
        status = main()
    except SystemExit as exit_request:
        code = exit_request.code
        status = code if isinstance(code, int) else int(bool(code))
    except BaseException:
        sys.__excepthook__(*sys.exc_info())
        status = 1
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sys.stdout.flush()
    os._exit(status)  # SCOOP's shutdown can block; the workers exit with their parent or the broker
