"""The hosts of a cluster and their worker counts, from a host file, the command line or a job scheduler."""

import re
import socket
import subprocess
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from scoop import utils

from semdeap.errors import MAX_QUOTED_LENGTH, InputError

LOCAL_HOST = "127.0.0.1"
ALL_CORES = 0  # as a worker count: one worker for each core that the host allows
MAX_CONCURRENT_HOSTS = 32  # hosts that are resolved or probed in parallel

# A host, and optionally its count: "node 4", or "node slots=4" as for MPI. Grid Engine adds further fields.
_HOST_LINE = re.compile(r"([^\s=]+)(?:[\s=]+(?:\w+=)?(\d+)(?:\s.*)?)?")

type HostList = list[tuple[str, int]]


def _resolve_addresses(host: str) -> set[str]:
    """Return the IP addresses of `host`, or an empty set if it does not resolve, like an ssh alias."""
    try:
        return {str(address[0]) for *_, address in socket.getaddrinfo(host, None)}
    except OSError, UnicodeError:
        return set()


def _find_local_hosts(hosts: Sequence[str]) -> set[str]:
    """Return the `hosts` that are a name of this machine, or resolve to one of its addresses."""
    local_names = {"localhost", socket.gethostname().lower(), socket.getfqdn().lower()}
    local_names |= {name.partition(".")[0] for name in local_names}
    local_addresses = {entry.address for entries in psutil.net_if_addrs().values() for entry in entries}

    def is_local(host: str) -> bool:
        return host.lower().removesuffix(".") in local_names or bool(_resolve_addresses(host) & local_addresses)

    with ThreadPoolExecutor(MAX_CONCURRENT_HOSTS) as threads:
        return {host for host, local in zip(hosts, threads.map(is_local, hosts), strict=True) if local}


def _read_host_file(path: Path) -> HostList:
    """Return an entry for each line of the host file at `path`, with `ALL_CORES` where the line has no count."""
    entries: HostList = []
    for line_number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        text = line.partition("#")[0].strip()
        if "[" in text:
            entries += utils.parseSLURM(text)
        elif match := _HOST_LINE.fullmatch(text):
            entries.append((match[1], int(match[2] or ALL_CORES)))
        elif text:
            raise InputError(
                f"{path}: line {line_number} is '{text[:MAX_QUOTED_LENGTH]}'; expected a host and an optional count"
            )
    if not entries:
        raise InputError(f"{path} lists no host")
    return entries


def _read_entries(host_file: str | None, host_names: Sequence[str] | None) -> HostList:
    """Return the entries of `host_file`, or else of `host_names`, of the job scheduler, or of this machine."""
    try:
        if host_file:
            return _read_host_file(Path(host_file))
        if host_names or utils.getEnv() != "other":
            return utils.getHosts(None, host_names)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    except AssertionError, AttributeError, subprocess.CalledProcessError:  # from SCOOP's `parseSLURM`
        raise InputError("a SLURM node list needs a SLURM_TASKS_PER_NODE with a count for each of its nodes") from None
    return [(LOCAL_HOST, ALL_CORES)]


def list_hosts(host_file: str | None, host_names: Sequence[str] | None) -> HostList:
    """Return each host once, in order, with its worker count. This machine is `LOCAL_HOST`, under any of its names.

    The counts of a repeated host add up. A list that repeats a host without a count is a PBS node file, in which each
    line stands for one worker.

    Args:
        host_file: The value of `--hostfile`.
        host_names: The values of `--hosts`.
    """
    entries = _read_entries(host_file, host_names)
    names = list(dict.fromkeys(host for host, _ in entries))
    for name in names:
        if name.startswith("-"):  # ssh would parse it as an option
            raise InputError(f"'{name}' is not a host name")
    local_hosts = _find_local_hosts(names)
    entries = [(LOCAL_HOST if host in local_hosts else host, count) for host, count in entries]

    line_counts = Counter(host for host, _ in entries)
    is_node_file = any(count == ALL_CORES and line_counts[host] > 1 for host, count in entries)
    worker_counts: Counter[str] = Counter()
    for host, count in entries:
        worker_counts[host] += max(count, 1) if is_node_file else count
    return list(worker_counts.items())
