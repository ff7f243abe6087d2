#!/usr/bin/env python3
"""Exchanges memory and events with PyTorch and CuPy through the driver's own handles.

Usage: test_interchange.py LIBCUSHIM. It exits with 77 where PyTorch, CuPy or a GPU is missing.
"""
import ctypes
import importlib.util
import multiprocessing
import sys
import time
from ctypes import byref, c_size_t, c_void_p

SKIPPED = 77
MEMORY_DEVICE, EVENT_SHAREABLE = 0, 2
SIZE = 100_000
PATTERN = bytes(i * 7 % 251 for i in range(SIZE))


class Cushim:
    """libcushim, with its first GPU open. A failed call raises."""

    def __init__(self, path):
        self.library = ctypes.CDLL(path)
        self.library.cushim_error_message.restype = ctypes.c_char_p
        self.device = self.make("device_open", 0)

    def call(self, name, *arguments):
        if getattr(self.library, "cushim_" + name)(*arguments) != 0:
            raise RuntimeError(self.library.cushim_error_message().decode())

    def make(self, name, *arguments):
        made = c_void_p()
        self.call(name, *arguments, byref(made))
        return made

    def read(self, buffer):
        target = ctypes.create_string_buffer(SIZE)
        self.call("buffer_read", buffer, c_size_t(0), target, c_size_t(SIZE), None)
        return target.raw


def torch_exports(pipe):
    import torch
    before = torch.zeros(300_000, dtype=torch.uint8, device="cuda")
    gap = torch.zeros(SIZE, dtype=torch.uint8, device="cuda")
    after = torch.zeros(300_000, dtype=torch.uint8, device="cuda")
    source = torch.tensor(list(PATTERN), dtype=torch.uint8, device="cuda")
    del gap
    pipe.recv()
    allocated_without = torch.cuda.memory_allocated()
    tensor = torch.zeros(SIZE, dtype=torch.uint8, device="cuda")
    # The data comes late, so only a reader that waits for the event sees it.
    torch.cuda._sleep(2_000_000_000)
    tensor.copy_(source)
    _, handle, size, offset, counter, counter_offset, event, must_wait = tensor.untyped_storage()._share_cuda_()
    pipe.send((handle, offset, size, event if must_wait else None))
    pipe.recv()
    pipe.send(bool((tensor == 9).all() and not before.any() and not after.any()))

    del tensor
    torch.cuda.ipc_collect()
    kept_until_released = torch.cuda.memory_allocated() > allocated_without
    torch.UntypedStorage._release_ipc_counter_cuda(counter, counter_offset)
    torch.cuda.ipc_collect()
    pipe.send((kept_until_released, torch.cuda.memory_allocated() == allocated_without))


def cupy_imports(pipe):
    import cupy
    handle, offset, event_handle = pipe.recv()
    base = cupy.cuda.runtime.ipcOpenMemHandle(handle)
    event = cupy.cuda.runtime.ipcOpenEventHandle(event_handle)
    pipe.send("opened")
    pipe.recv()
    cupy.cuda.runtime.eventSynchronize(event)
    memory = cupy.cuda.UnownedMemory(base + offset, SIZE, None)
    seen = cupy.ndarray(SIZE, cupy.uint8, cupy.cuda.MemoryPointer(memory, 0)).get().tobytes()
    cupy.cuda.runtime.ipcCloseMemHandle(base)
    pipe.send(seen)


def start(body):
    context = multiprocessing.get_context("spawn")
    near, far = context.Pipe()
    context.Process(target=body, args=(far,), daemon=True).start()
    far.close()
    return near


def cushim_reads_a_tensor_in_the_middle_of_its_block(cushim, pipe):
    pipe.send("ready")
    handle, offset, size, event_handle = pipe.recv()
    assert offset > 0 and size == SIZE
    buffer = cushim.make("buffer_import_raw", cushim.device, handle, c_size_t(len(handle)), c_size_t(offset),
                         c_size_t(size))
    event = cushim.make("event_import_raw", cushim.device, event_handle)
    cushim.call("event_sync", event, 60_000)
    assert cushim.read(buffer) == PATTERN
    cushim.call("buffer_fill", buffer, c_size_t(0), c_size_t(size), 9, None)
    cushim.call("event_destroy", event)
    cushim.call("buffer_destroy", buffer)
    pipe.send("filled")
    assert pipe.recv()
    assert pipe.recv() == (True, True)
    print(f"cushim read and wrote a PyTorch tensor of {size} bytes at offset {offset} of its block, after its event")
    print("PyTorch freed the tensor once its counter was released, and not before")


def cupy_reads_a_slice(cushim, pipe):
    whole = cushim.make("buffer_create", cushim.device, MEMORY_DEVICE, c_size_t(3 * SIZE))
    part = cushim.make("buffer_slice", whole, c_size_t(SIZE), c_size_t(SIZE))
    event = cushim.make("event_create", cushim.device, EVENT_SHAREABLE)
    handle, event_handle, offset = ctypes.create_string_buffer(64), ctypes.create_string_buffer(64), c_size_t()
    cushim.call("buffer_export_raw", part, handle, byref(offset))
    cushim.call("event_export_raw", event, event_handle)
    cushim.call("buffer_fill", part, c_size_t(0), c_size_t(SIZE), 0, None)
    cushim.call("buffer_write", whole, c_size_t(0), PATTERN, c_size_t(SIZE), None)
    pipe.send((handle.raw, offset.value, event_handle.raw))
    pipe.recv()

    # The data comes late, so only a reader that waits for the event sees it.
    delay = ctypes.CFUNCTYPE(None, c_void_p)(lambda _: time.sleep(0.5))
    cushim.call("stream_call", cushim.device, None, delay, None)
    cushim.call("buffer_copy", part, c_size_t(0), whole, c_size_t(0), c_size_t(SIZE), None)
    cushim.call("event_record", event, None)
    pipe.send("recorded")
    assert pipe.recv() == PATTERN
    cushim.call("event_destroy", event)
    cushim.call("buffer_destroy", part)
    cushim.call("buffer_destroy", whole)
    print(f"CuPy read a cushim slice of {SIZE} bytes at offset {offset.value}, after its event")


def main(path):
    if not all(importlib.util.find_spec(name) for name in ("torch", "cupy")):
        print("this needs PyTorch and CuPy")
        return SKIPPED
    if ctypes.CDLL(path).cushim_device_count() == 0:
        print("this needs a GPU")
        return SKIPPED
    torch_pipe, cupy_pipe = start(torch_exports), start(cupy_imports)
    cushim = Cushim(path)
    cupy_reads_a_slice(cushim, cupy_pipe)
    cushim_reads_a_tensor_in_the_middle_of_its_block(cushim, torch_pipe)
    cushim.call("device_close", cushim.device)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
