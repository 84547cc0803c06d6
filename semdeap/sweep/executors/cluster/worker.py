"""A SCOOP worker or origin that listens on no port. Run this module with `python -m` and SCOOP's arguments."""

import runpy
import uuid
from types import SimpleNamespace
from typing import Any

import scoop
import scoop._comm
import zmq
from scoop._comm.scoopzmq import ZMQCommunicator
from scoop.bootstrap import __main__ as bootstrap


class _UnconnectedSocket(zmq.Socket):
    """A socket without a port or peers. Sending on it fails, and SCOOP then sends through the broker."""

    def bind(self, addr: str) -> Any:
        """Do nothing."""

    def connect(self, addr: str) -> Any:
        """Do nothing."""


class _BrokerOnlyCommunicator(ZMQCommunicator):
    """SCOOP's communicator without the port, on every interface, through which workers reply to each other."""

    def createZMQSocket(self, sock_type: int) -> Any:
        if sock_type != zmq.ROUTER:
            return super().createZMQSocket(sock_type)
        direct_socket = _UnconnectedSocket(self.ZMQcontext, zmq.ROUTER)
        direct_socket.setsockopt(zmq.ROUTER_MANDATORY, 1)
        return direct_socket

    def _addBroker(self, brokerEntry: Any) -> None:
        if not self.broker_set:
            # SCOOP names a worker by its address and port, which are not unique without a port or through a tunnel.
            scoop.worker = uuid.uuid4().hex.encode()
            self.socket.setsockopt(zmq.IDENTITY, scoop.worker)
        super()._addBroker(brokerEntry)

    def _reportFutures(self) -> None:
        """Do nothing. SCOOP would send status reports from a second thread, on a socket that is not thread-safe."""


def _import_script(module_name: str, path: str) -> SimpleNamespace:
    """Run the script at `path` as `module_name`, and return its globals. SCOOP's importer fails on Python 3.15."""
    return SimpleNamespace(**runpy.run_path(path, run_name=module_name))


if __name__ == "__main__":
    scoop._comm.Communicator = _BrokerOnlyCommunicator
    bootstrap.importFunction = _import_script
    bootstrap.Bootstrap().main()
