"""Probes the hosts of a cluster, and starts their workers through ssh."""

import shlex
import subprocess
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scoop.launch import Host
lazy import joblib

import semdeap
from semdeap.errors import InputError, print_notice
from semdeap.sweep.executors.cluster.host_list import ALL_CORES, LOCAL_HOST, MAX_CONCURRENT_HOSTS, HostList

DIRECTORY_VARIABLE = "SEMDEAP_DIRECTORY"  # the environment variable with the launcher's working directory
MAIN_SCRIPT = str(Path(semdeap.__file__).with_name("__main__.py"))

_WORKER_GROUP_MODULE = "semdeap.sweep.executors.cluster.worker_group"
_CONNECT_TIMEOUT = 60  # seconds
_PROBE_SOURCE = "import joblib, semdeap; print('semdeap', semdeap.__version__, joblib.cpu_count())"


class _UnusableHostError(Exception):
    """A host is unreachable, or lacks this version of semdeap."""


@dataclass(frozen=True)
class RemotePython:
    """The command that starts Python on a remote host. The user's ssh configuration applies, including host key checks.

    Attributes:
        ssh: The ssh executable.
        python: The interpreter's path on every host.
        python_path: The value of `PYTHONPATH`, or an empty string.
        working_directory: The launcher's working directory.
    """

    ssh: str
    python: str
    python_path: str
    working_directory: str

    def build_command(self, host: str, arguments: Sequence[str], *ssh_options: str) -> list[str]:
        """Return the ssh command that runs Python with `arguments` on `host`."""
        variables = [f"{DIRECTORY_VARIABLE}={self.working_directory}"]
        if self.python_path:
            variables.append(f"PYTHONPATH={self.python_path}")
        remote_command = shlex.join(["env", *variables, self.python, *arguments])
        return [self.ssh, "-x", "-oBatchMode=yes", *ssh_options, host, remote_command]

    def count_cores(self, host: str) -> int:
        """Return the cores that the CPU affinity and quota on `host` allow; or 0, with a notice, if it is unusable."""
        if host == LOCAL_HOST:
            return joblib.cpu_count()
        try:
            return self._probe_host(host)
        except _UnusableHostError as error:
            print_notice(f"host {host} is skipped: {error}")
            return 0

    def _probe_host(self, host: str) -> int:
        """Run `_PROBE_SOURCE` on the remote `host`, and return its core count or raise `_UnusableHostError`."""
        command = self.build_command(host, ["-c", _PROBE_SOURCE])
        try:
            process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_CONNECT_TIMEOUT)
        except subprocess.TimeoutExpired:
            raise _UnusableHostError(f"it did not respond within {_CONNECT_TIMEOUT} seconds") from None
        except OSError as error:
            raise InputError(f"{self.ssh} cannot be run: {error.strerror}") from None

        match process.stdout.decode(errors="replace").split():
            case [*_, "semdeap", version, core_count]:  # a login script may print first
                if version != semdeap.__version__:
                    raise _UnusableHostError(f"it has semdeap {version}")
                return int(core_count)
        error_lines = process.stderr.decode(errors="replace").strip().splitlines()
        raise _UnusableHostError(error_lines[-1] if error_lines else f"ssh exited with status {process.returncode}")


def find_reachable_hosts(hosts: HostList, remote: RemotePython) -> HostList:
    """Return the `hosts` that respond through `remote`, with their core counts in place of `ALL_CORES`."""
    with ThreadPoolExecutor(MAX_CONCURRENT_HOSTS) as threads:
        core_counts = list(threads.map(remote.count_cores, [host for host, _ in hosts]))
    if not core_counts or not core_counts[0]:
        raise InputError("the first host writes the results, and it is unreachable")
    return [
        (host, core_count if worker_count == ALL_CORES else worker_count)
        for (host, worker_count), core_count in zip(hosts, core_counts, strict=True)
        if core_count
    ]


class TunnelledHost(Host):
    """SCOOP's `Host`, with semdeap's worker processes and ssh command. The method names are SCOOP's.

    Attributes:
        remote: Starts Python on the host. It is a class attribute, since SCOOP creates the instances.
    """

    remote: RemotePython
    _is_closing = False

    def _WorkerCommand_launcher(self) -> list[str]:
        """Return the start of the command that runs this host's workers."""
        return [self.workersArguments.pythonExecutable, "-m", _WORKER_GROUP_MODULE, str(self.workerAmount)]

    def _build_worker_arguments(self) -> list[str]:
        """Return the Python arguments that start the workers of this remote host."""
        settings = self.workersArguments
        if settings.origin:
            directory = settings.path
            script = [settings.executable, *settings.args]
        else:  # only the origin's host needs the working directory and the user's script
            directory = "."
            script = [MAIN_SCRIPT]
        options = self._WorkerCommand_options()
        options[options.index("--workingDirectory") + 1] = directory
        _python, *module_arguments = self._WorkerCommand_launcher()
        return [*module_arguments, *options, *script]

    def launch(self, tunnelPorts: Any = None) -> Any:
        """Start the host's workers, forward `tunnelPorts` from it to the broker, and return the processes."""
        if self.isLocal():
            return super().launch()
        tunnels = [f"-R {port}:127.0.0.1:{port}" for port in tunnelPorts]
        # -tt allocates a terminal, so that the workers get SIGHUP when ssh exits.
        ssh_options = ["-tt", "-oServerAliveInterval=300", "-oExitOnForwardFailure=yes", *tunnels]
        command = self.remote.build_command(self.hostname, self._build_worker_arguments(), *ssh_options)
        process = subprocess.Popen(command, stdin=subprocess.PIPE)
        self.subprocesses.append(process)
        if not self.workersArguments.origin:
            threading.Thread(target=self._report_disconnection, args=(process,), daemon=True).start()
        return self.subprocesses

    def _report_disconnection(self, process: subprocess.Popen[bytes]) -> None:
        """Wait for the ssh `process`, and print a notice if it fails before `close` is called."""
        status = process.wait()
        if status > 0 and not self._is_closing:
            print_notice(f"host {self.hostname} is lost: ssh exited with status {status}; its runs are resubmitted")

    def close(self) -> None:
        """Terminate the host's workers and tunnels."""
        self._is_closing = True
        super().close()
