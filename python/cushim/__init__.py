"""Share GPU tensors between processes with no copy.

    with cushim.export(tensor) as export:         with cushim.receive(sock) as buffer:
        export.send(sock)                             tensor = torch.from_dlpack(buffer.view("float32", (4, 8)))
        sock.recv(1)  # the peer is done              ...

The peer may be a C program that uses cushim. Importing this package does not load the driver.
"""

from . import _native
from ._buffer import Buffer, View, allocate, receive
from ._errors import Error, PeerGoneError
from ._export import Export, export

__all__ = ["Buffer", "Error", "Export", "PeerGoneError", "View", "allocate", "available", "export", "init", "receive"]
__version__ = _native.version()


def available() -> bool:
    """Whether there is a driver and a usable GPU. If not, init() raises the reason."""
    return _native.available()


def init() -> None:
    """Start the driver, or raise Error with the reason. Other calls do this themselves."""
    _native.init()
