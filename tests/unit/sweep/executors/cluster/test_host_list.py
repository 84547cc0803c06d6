"""Host files and host names. Name resolution is mocked, and no socket is opened."""

import socket
from types import SimpleNamespace

import psutil
import pytest

from semdeap import InputError
from semdeap.sweep.executors.cluster.host_list import ALL_CORES, LOCAL_HOST, list_hosts

ADDRESSES = {"alias": "192.0.2.1", "192.0.2.1": "192.0.2.1", "node2": "192.0.2.2", "node1.other.test": "192.0.2.3"}


@pytest.fixture(autouse=True)
def mock_network(monkeypatch):
    """This machine is node1.cluster.test, at 192.0.2.1. No name is really resolved."""

    def get_address_info(host, port):
        if host not in ADDRESSES:
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (ADDRESSES[host], 0))]

    monkeypatch.setattr(socket, "gethostname", lambda: "node1")
    monkeypatch.setattr(socket, "getfqdn", lambda: "node1.cluster.test")
    monkeypatch.setattr(socket, "getaddrinfo", get_address_info)
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"eth0": [SimpleNamespace(address="192.0.2.1")]})
    for variable in ("SLURM_NODELIST", "PBS_ENVIRONMENT", "PE_HOSTFILE"):
        monkeypatch.delenv(variable, raising=False)


@pytest.mark.parametrize(
    "name", ["node1.cluster.test", "NODE1.Cluster.test.", "node1", "localhost", "alias", "192.0.2.1"]
)
def test_every_name_of_this_machine_is_local(write_file, name):
    assert list_hosts(write_file(f"{name} 3", "hosts"), None) == [(LOCAL_HOST, 3)]


@pytest.mark.parametrize("name", ["node2", "node1.other.test", "ssh-alias", "user@node2"])
def test_other_names_are_remote(name):
    assert list_hosts(None, [name]) == [(name, 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\nb 2\n", [("a", ALL_CORES), ("b", 2)]),
        ("a\na\nb\na\n", [("a", 3), ("b", 1)]),
        ("a 2\nb\na 3\n", [("a", 5), ("b", ALL_CORES)]),
        ("node1\nnode1.cluster.test\n", [(LOCAL_HOST, 2)]),
        ("a # rack 12\nb 4 # [old] 8\nc#3\n  # d 5\n", [("a", ALL_CORES), ("b", 4), ("c", ALL_CORES)]),
        ("a slots=4 max_slots=8\nb 2 all.q@b UNDEFINED\n", [("a", 4), ("b", 2)]),
        ("\ufeffa\t2\r\n\r\nb\r\n", [("a", 2), ("b", ALL_CORES)]),
    ],
    ids=["counts", "repeated", "repeated with counts", "two names", "comments", "MPI and Grid Engine", "Windows"],
)
def test_host_file_gives_worker_counts(write_file, text, expected):
    assert list_hosts(write_file(text, "hosts"), None) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("a\nb rack 12", "line 2"), ("a -2", "line 1"), ("a 1.5", "line 1"), ("# a", "no host"), ("-oX 2", "host name")],
)
def test_malformed_host_file_is_refused(write_file, text, message):
    with pytest.raises(InputError, match=message):
        list_hosts(write_file(text, "hosts"), None)


def test_pbs_node_file_with_full_names_is_local(write_file, monkeypatch):
    monkeypatch.setenv("PBS_ENVIRONMENT", "PBS_BATCH")
    monkeypatch.setenv("PBS_NODEFILE", str(write_file("node1.cluster.test\nnode1.cluster.test\nnode2\n", "nodes")))
    assert list_hosts(None, None) == [(LOCAL_HOST, 2), ("node2", 1)]


def test_default_is_this_machine_with_its_allowed_cores():
    assert list_hosts(None, None) == [(LOCAL_HOST, ALL_CORES)]
