"""SCOOP's launcher, with its broker on the loopback interface and other hosts reaching it through ssh."""

import contextlib
import signal
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import zmq
from scoop import launcher, utils
from scoop.broker import brokerzmq

from semdeap.sweep.executors.cluster.host_list import list_hosts
from semdeap.sweep.executors.cluster.hosts import RemotePython, TunnelledHost, find_reachable_hosts

_TERMINATION_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _LoopbackBroker(brokerzmq.Broker):
    """SCOOP's broker, which here listens only on the loopback interface and survives the loss of a worker."""

    def __init__(self, **options: Any) -> None:
        super().__init__("tcp://127.0.0.1:*", "tcp://127.0.0.1:*", **options)

    def run(self) -> None:
        while not self.context.closed:
            with contextlib.suppress(zmq.ZMQError):  # a task was sent to a dead worker; the origin resubmits it
                return super().run()


def _create_application(
    options: Namespace, script: str, arguments: Sequence[str], working_directory: str
) -> launcher.ScoopApp:
    """Return SCOOP's application for the reachable hosts. The parameters are those of `launch_script`."""
    remote = RemotePython(options.ssh_executable, options.python_interpreter, options.pythonpath, working_directory)
    hosts = find_reachable_hosts(list_hosts(options.hostfile, options.hosts), remote)
    TunnelledHost.remote = remote
    launcher.ScoopApp.LAUNCH_HOST_CLASS = TunnelledHost
    brokerzmq.Broker = _LoopbackBroker
    return launcher.ScoopApp(
        hosts=hosts,
        n=options.n or sum(worker_count for _, worker_count in hosts),
        b=1,
        verbose=0 if options.quiet else options.verbose,
        python_executable=[remote.python],
        externalHostname="127.0.0.1",
        executable=script,
        arguments=list(arguments),
        tunnel=True,
        path=working_directory,
        debug=False,
        nice=None,
        env=utils.getEnv(),
        profile=False,
        pythonPath=remote.python_path,
        prolog=None,
        backend="ZMQ",
        rsh=False,
        ssh_executable=remote.ssh,
    )


def launch_script(options: Namespace, script: str, arguments: Sequence[str], working_directory: str) -> int:
    """Run `script` with `arguments` under SCOOP in `working_directory`, and return its exit status.

    `options` are the parsed options of `semdeap cluster`.
    """
    application = _create_application(options, script, arguments, working_directory)
    received_signals = []

    def handle_signal(signal_number: int, _frame: object) -> None:
        received_signals.append(signal_number)
        raise KeyboardInterrupt

    for signal_number in _TERMINATION_SIGNALS:
        signal.signal(signal_number, handle_signal)
    try:
        status = application.run()
    finally:
        for signal_number in _TERMINATION_SIGNALS:
            signal.signal(signal_number, signal.SIG_IGN)
        application.close()
    if received_signals:  # SCOOP suppresses the KeyboardInterrupt
        raise KeyboardInterrupt
    return status if status >= 0 else 1  # negative if a signal killed the origin
