"""Lending a tensor's memory to other processes."""

from __future__ import annotations

import functools
import warnings
from typing import NamedTuple

from . import _native
from ._buffer import Buffer
from ._errors import Error
from ._sockets import Socket, keep_trying
from ._sources import settle

# For memory that the driver cannot export, by the package of the tensor's class.
CURES = {
    "torch": "run PyTorch with PYTORCH_CUDA_ALLOC_CONF=backend:native,expandable_segments:False",
    "cupy": "use CuPy's default memory pool",
    "jaxlib": "run JAX with XLA_PYTHON_CLIENT_ALLOCATOR=default",
}


class Loan(NamedTuple):
    """All that an open export keeps alive. A send takes it whole, so another thread may close the export meanwhile."""

    tensor: object
    capsule: object
    hold: _native._Hold


class Export:
    """A tensor's memory, ready to be sent. It keeps the tensor alive: close it once every peer is done."""

    _loan: Loan | None = None
    _sent = False

    def __init__(self, tensor: object) -> None:
        if isinstance(tensor, Buffer):
            tensor = tensor.view()
        self._place, capsule = settle(tensor)
        try:
            self._loan = Loan(tensor, capsule, _native.wrap(*self._place)[0])
        except Error as error:
            if error.status == "CUSHIM_ERROR_UNSUPPORTED":
                error.args = (f"{error}. {cure_for(tensor)}",)
            raise

    @property
    def nbytes(self) -> int:
        return self._place.nbytes

    def send(self, sock: Socket) -> None:
        """Wait for the work that writes the tensor, and send a handle to it over a connected Unix socket.

        The socket's timeout applies to the sending. An export may be sent any number of times, to any peers.
        """
        if (loan := self._loan) is None:
            raise ValueError("the export is closed: export the tensor again")
        if settle(loan.tensor)[0] != self._place:
            raise ValueError("the tensor has been moved or resized since it was exported: export it again")
        keep_trying(sock, functools.partial(_native.send, loan.hold), "the peer made no room")
        self._sent = True

    def close(self) -> None:
        """Let go of the tensor. Unless something else keeps it, its framework may then reuse the memory."""
        self._loan = None

    def __enter__(self) -> Export:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if self._sent and self._loan is not None:
            message = f"{self!r} was sent and never closed: keep it until its peers are done, and then close it"
            warnings.warn(message, ResourceWarning, stacklevel=2, source=self)

    def __repr__(self) -> str:
        gpu, address, nbytes = self._place
        state = "closed " if self._loan is None else ""
        return f"<{state}cushim.Export of {nbytes} bytes at {address:#x} on GPU {gpu}>"


def cure_for(tensor: object) -> str:
    packages = [kind.__module__.partition(".")[0] for kind in type(tensor).__mro__]
    setting = next((f", or {CURES[package]}" for package in packages if package in CURES), "")
    return f"In Python, copy the tensor into memory from cushim.allocate(){setting}"


def export(tensor: object) -> Export:
    """Get ready to share a contiguous tensor that has __dlpack__ or __cuda_array_interface__, or a Buffer.

    It waits for the work that writes the tensor.
    """
    return Export(tensor)
