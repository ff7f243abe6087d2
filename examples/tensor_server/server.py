"""Hands JOBS of PyTorch's tensors to one worker, such as the C one. See messages.h.

usage: server.py SOCKET JOBS
"""

import importlib
import os
import socket
import struct
import sys
from types import ModuleType

import cushim

LENGTH, BIAS = 1 << 14, 1


def serve(torch: ModuleType, worker: socket.socket, jobs: int) -> None:
    def export(value: int) -> cushim.Export:
        return cushim.export(torch.full((LENGTH,), float(value), device="cuda"))

    with export(BIAS) as bias:
        bias.send(worker)
        for job in range(jobs):
            value = job % 1000
            # The export keeps the tensor from PyTorch's allocator until the worker has answered.
            with export(value) as tensor:
                tensor.send(worker)
                if worker.recv(8) != struct.pack("d", LENGTH * (value + BIAS)):
                    sys.exit(f"server: the answer to job {job} is wrong or missing")
        # The worker hangs up once it has destroyed its import of the bias.
        worker.shutdown(socket.SHUT_WR)
        worker.recv(1)


def main(path: str, jobs: int) -> None:
    torch = importlib.import_module("torch")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(path)
        listener.listen()
        print("server: listening", flush=True)
        worker, _ = listener.accept()
    os.unlink(path)
    with worker:
        serve(torch, worker, jobs)
    print(f"server: {jobs} right answers, and {torch.cuda.memory_allocated()} bytes of tensors left")


if __name__ == "__main__":
    if len(sys.argv) != 3 or not sys.argv[2].isdecimal():
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]))
