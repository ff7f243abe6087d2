"""A worker in Python, for the C server or for server.py. See messages.h.

usage: worker.py torch|cupy|jax SOCKET
"""

import importlib
import socket
import struct
import sys
import time
from types import ModuleType

import cushim


def work(framework: ModuleType, server: socket.socket) -> int:
    """Gives the number of its answers, once the server has gone."""
    count = 0
    try:
        bias = framework.from_dlpack(cushim.receive(server).view("float32"))
        while True:
            with cushim.receive(server) as buffer:
                total = float((framework.from_dlpack(buffer.view("float32")) + bias).sum())
            # The server frees the tensor when it hears the answer. A framework may let go later, on another thread.
            while not buffer.released:
                time.sleep(0.0001)
            server.send(struct.pack("d", total))
            count += 1
    except ConnectionError:
        return count


def main(name: str, path: str) -> None:
    framework = importlib.import_module("jax.numpy" if name == "jax" else name)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.connect(path)
        print(f"worker: the server is gone, after {work(framework, server)} answers")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
