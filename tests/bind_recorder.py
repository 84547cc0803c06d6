"""Records the address of every ZeroMQ `bind` in a command's processes, however briefly its port is open."""

import os

# The socket is always bound to loopback, so that no test opens a port to other machines.
_SITE_CUSTOMIZE = """
import zmq

def bind(self, address, original_bind=zmq.Socket.bind):
    host, _, port = address.removeprefix("tcp://").rpartition(":")
    result = original_bind(self, f"tcp://127.0.0.1:{{port}}")
    with open({log!r}, "a") as log:
        log.write(host + "\\n")
    return result

zmq.Socket.bind = bind
"""


def record_binds(directory):
    """Return an environment in which Python's processes record their binds in `directory`."""
    (directory / "recorder").mkdir()
    (directory / "recorder/sitecustomize.py").write_text(_SITE_CUSTOMIZE.format(log=str(directory / "binds.log")))
    return os.environ | {"PYTHONPATH": str(directory / "recorder")}


def read_binds(directory):
    """Return the host of each address that was recorded in `directory`."""
    return (directory / "binds.log").read_text().split()
