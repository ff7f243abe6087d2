"""Finding a tensor's memory, through DLPack or __cuda_array_interface__, and waiting until it has been written."""

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._buffer import View
from ._types import CPU, CUDA, CUDA_MANAGED, CUDA_PINNED, DLPACK_VERSION

DLPACK_COPIED, DLPACK_PADDED_TO_BYTES = 2, 4
PLACES = {CPU: "on the CPU", CUDA_PINNED: "in the CPU's pinned memory", CUDA_MANAGED: "in managed memory"}


class Place(NamedTuple):
    gpu: int
    address: int
    nbytes: int


def settle(tensor: Any) -> tuple[Place, object]:
    """Wait for the work that writes the tensor. Gives its place, and any capsule that keeps the memory there."""
    if hasattr(tensor, "__dlpack__") and hasattr(tensor, "__dlpack_device__"):
        return settle_dlpack(tensor)
    if (interface := getattr(tensor, "__cuda_array_interface__", None)) is not None:
        return settle_array_interface(interface), None
    raise TypeError(
        f"a {type(tensor).__name__} has neither __dlpack__ nor __cuda_array_interface__: export a tensor on a GPU"
    )


def settle_dlpack(tensor: Any) -> tuple[Place, object]:
    kind, gpu = tensor.__dlpack_device__()
    if kind != CUDA:
        place = PLACES.get(kind, f"on a device of DLPack's type {int(kind)}")
        raise ValueError(f"the tensor is {place}, which cannot be shared: copy it to an NVIDIA GPU's own memory")

    # The producer makes the stream that it is given wait for its own work.
    def ask(stream: int) -> object:
        try:
            return tensor.__dlpack__(stream=stream, max_version=DLPACK_VERSION, copy=False)
        except TypeError:
            return tensor.__dlpack__(stream=stream)

    capsule = _native.call_and_wait(gpu, ask)
    if isinstance(tensor, View):
        # A view does not know on which streams its tensors are being written.
        _native.wait_for_gpu(gpu)
    address, bits, shape, strides, flags = _native.read_dlpack(capsule)
    if flags & DLPACK_COPIED:
        raise BufferError("__dlpack__ made a copy though it was told not to, so the peer would not share the tensor")
    if flags & DLPACK_PADDED_TO_BYTES:
        bits = max(bits, 8)
    return Place(gpu, address, contiguous_size(shape, strides, 1, bits)), capsule


def settle_array_interface(interface: dict[str, Any]) -> Place:
    try:
        address = operator.index(interface["data"][0] or 0)
        shape = tuple(map(operator.index, interface["shape"]))
        letter, count = interface["typestr"][1], int(interface["typestr"][2:].partition("[")[0])
        stream = None if interface.get("stream") is None else operator.index(interface["stream"])
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"the tensor's __cuda_array_interface__ is malformed: {interface!r}") from error
    if interface.get("mask") is not None:
        raise ValueError("the tensor has a mask, which a handle cannot carry: export its data and its mask separately")
    size = 4 * count if letter == "U" else count
    nbytes = contiguous_size(shape, interface.get("strides"), size, 8 * size)
    gpu = _native.gpu_of(address) if 0 < address < 2**64 else None
    if gpu is None:
        raise ValueError(f"the driver knows no memory at {address:#x}: export a tensor that is still on a GPU")
    if interface.get("version", 0) < 3:
        # These versions cannot say which stream writes the tensor.
        _native.wait_for_gpu(gpu)
    elif stream is not None:
        _native.wait_for_stream(gpu, stream)
    return Place(gpu, address, nbytes)


def contiguous_size(shape: Sequence[int], strides: Sequence[int] | None, last_stride: int, bits: int) -> int:
    """The tensor's size in bytes. A handle is one range, so the elements must fill it, in row order."""
    nbytes = (math.prod(shape) * bits + 7) // 8
    if nbytes == 0:
        raise ValueError(f"the tensor is empty, with shape {shape}, and a handle is for at least 1 byte: send nothing")
    if min(shape, default=1) < 0 or not 0 < nbytes < 2**63 or (strides is not None and len(strides) != len(shape)):
        raise ValueError(f"no tensor has shape {shape}, strides {strides} and elements of {bits} bits")
    expected = last_stride
    for length, stride in zip(reversed(shape), reversed(strides or ())):
        if length != 1 and stride != expected:
            raise ValueError(
                f"the tensor is not contiguous, with shape {shape} and strides {strides}: export a copy from "
                "contiguous() or ascontiguousarray(), or the whole of what it is a view of"
            )
        expected *= length
    return nbytes
