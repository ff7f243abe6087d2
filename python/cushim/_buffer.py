"""Memory that was received or allocated, and its views."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

from . import _native
from ._errors import Error
from ._sockets import Socket, keep_trying
from ._types import CUDA, DLPACK_VERSION, ElementType, element_type

MOST_DIMENSIONS = 64


class Buffer:
    """Bytes on a GPU, from receive() or allocate(). They stay while it is open, or any view or tensor of it lives."""

    def __init__(self, memory: _native._Memory, read_only: bool) -> None:
        hold, self._device, self._address, self._nbytes = memory
        self._hold: _native._Hold | None = hold
        self._watch = _native.watch(hold)
        self._read_only = read_only

    @property
    def nbytes(self) -> int:
        return self._nbytes

    @property
    def device(self) -> int:
        """The GPU's number in this process."""
        return self._device

    @property
    def address(self) -> int:
        """Of the first byte, in this process."""
        return self._address

    @property
    def released(self) -> bool:
        """Whether this process has given the memory up: the buffer is closed, and its views and tensors are gone."""
        return _native.is_released(self._watch)

    def view(
        self, dtype: object = "uint8", shape: SupportsIndex | Iterable[SupportsIndex] = -1, *, offset: int = 0
    ) -> View:
        """The bytes from `offset` on as a contiguous array, for a framework's from_dlpack.

        `dtype` is a name such as "float32", or a framework's own type. One length in `shape` may be -1, to take all
        that is left.
        """
        element = element_type(dtype)
        offset = operator.index(offset)
        if not 0 <= offset <= self._nbytes:
            raise ValueError(f"offset {offset} is outside the buffer, which has {self._nbytes} bytes")
        if (self._address + offset) % element.size:
            raise ValueError(
                f"offset {offset} is at address {self._address + offset:#x}, and {element.name} needs a multiple of "
                f"{element.size}: check the offset and the type"
            )
        lengths = fitted_shape(shape, element, self._nbytes - offset)
        if (hold := self._hold) is None:
            raise ValueError("the buffer is closed: make its views before closing it")
        return View(hold, self._device, self._address + offset, element, lengths, self._read_only)

    def close(self) -> None:
        """Wait for the work that is queued on the GPU, and let go of the memory. Views and tensors keep it."""
        # Another thread's close must not return before the work is done, so the hold is dropped last.
        if self._hold is None:
            return
        try:
            _native.wait_for_gpu(self._device)
        except Error as error:
            # A forked child has no work to wait for.
            if error.status != "CUSHIM_ERROR_FORKED":
                raise
        finally:
            self._hold = None

    def __enter__(self) -> Buffer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed " if self._hold is None else ""
        return f"<{state}cushim.Buffer of {self._nbytes} bytes at {self._address:#x} on GPU {self._device}>"


class View:
    """Part of a Buffer with a type and a shape. Give it to a framework's from_dlpack."""

    def __init__(
        self, hold: _native._Hold, gpu: int, address: int, element: ElementType, shape: tuple[int, ...], read_only: bool
    ) -> None:
        self._hold = hold
        self._device = gpu
        # Both protocols give an empty array no address.
        self._address = address if all(shape) else 0
        self._element = element
        self._shape = shape
        self._read_only = read_only

    @property
    def dtype(self) -> str:
        return self._element.name

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        # The sender waited for its work, so the memory is ready on every stream.
        if stream is not None and (operator.index(stream) == 0 or stream < -1):
            raise ValueError(f"DLPack has no stream {stream}: pass None, -1, 1 or 2, or a stream's handle")
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError(
                f"the view is on GPU {self._device}, not on DLPack's device {tuple(dl_device)}: take it where it is, "
                "and have the framework move it"
            )
        if copy:
            raise BufferError("cushim makes no copies: take the view with copy=None, and have the framework copy it")
        versioned = max_version is not None and max_version[0] >= DLPACK_VERSION[0]
        if self._read_only and not versioned:
            raise BufferError(
                "the view is read-only, which this framework's DLPack is too old to be told: receive it without "
                "read_only"
            )
        minor = DLPACK_VERSION[1] if versioned else -1
        code, bits = self._element.dlpack_code, 8 * self._element.size
        return _native.make_dlpack(
            self._hold, self._device, self._address, code, bits, self._shape, minor, self._read_only
        )

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        name, size, _, letter = self._element
        if letter is None:
            raise AttributeError(f"__cuda_array_interface__ cannot describe {name}: use from_dlpack")
        return {
            "version": 3,
            "data": (self._address, self._read_only),
            "typestr": f"{'<' if size > 1 else '|'}{letter}{size}",
            "shape": self._shape,
            "strides": None,
            "stream": None,
        }

    def __repr__(self) -> str:
        return f"<cushim.View of {self.dtype} {self._shape} at {self._address:#x} on GPU {self._device}>"


def fitted_shape(shape: SupportsIndex | Iterable[SupportsIndex], element: ElementType, room: int) -> tuple[int, ...]:
    """The shape with any -1 worked out. It must fit in `room` bytes."""
    try:
        # An array of lengths has __index__ too, which refuses.
        lengths: tuple[int, ...] = (operator.index(shape),)  # type: ignore[arg-type]
    except TypeError:
        if not isinstance(shape, Iterable):
            raise
        lengths = tuple(map(operator.index, shape))
    if len(lengths) > MOST_DIMENSIONS:
        raise ValueError(f"the shape has {len(lengths)} dimensions, and the limit is {MOST_DIMENSIONS}")
    if min(lengths, default=0) < -1 or lengths.count(-1) > 1:
        raise ValueError(f"{lengths} is not a shape: each length is 0 or more, except that one may be -1")
    size = element.size * abs(math.prod(lengths))
    if -1 in lengths:
        if size == 0 or room % size:
            raise ValueError(
                f"shape {lengths} of {element.name} goes in steps of {size} bytes, which do not divide the {room} that "
                "there are: check the type and the shape"
            )
        return tuple(room // size if length == -1 else length for length in lengths)
    if size > room:
        raise ValueError(
            f"shape {lengths} of {element.name} takes {size} bytes, and there are {room}: check the type and the shape"
        )
    if element.size * math.prod(filter(None, lengths)) >= 2**63:
        raise ValueError(f"shape {lengths} is empty, but its strides do not fit in 64 bits: check the shape")
    return lengths


def gpu_number(device: int) -> int:
    if not 0 <= operator.index(device) < 2**31:
        raise ValueError(f"there is no GPU {device}: they are numbered from 0")
    return device


def receive(sock: Socket, *, device: int | None = None, read_only: bool = False) -> Buffer:
    """Take one handle from a connected Unix socket, and map its memory. The socket's timeout applies.

    `device` is the GPU that will use the memory: by default, the one that it lies on. `read_only` makes a write fault,
    and needs memory from allocate() or CUSHIM_MEMORY_SHAREABLE.
    """
    attempt = functools.partial(_native.receive, -1 if device is None else gpu_number(device), read_only)
    try:
        return Buffer(keep_trying(sock, attempt, "no whole handle came"), bool(read_only))
    except Error as error:
        if str(error).startswith("cushim_device_open_uuid:") and error.status == "CUSHIM_ERROR_ARGUMENT":
            error.args = (f"{error}. To try another GPU, pass device= to receive()",)
        raise


def allocate(nbytes: int, *, device: int = 0) -> Buffer:
    """Zeroed GPU memory that can always be exported, and lives for as long as any process uses it."""
    if not 0 < operator.index(nbytes) < 2**63:
        raise ValueError(f"a buffer cannot have {nbytes} bytes: it has at least 1, and fewer than 2**63")
    return Buffer(_native.allocate(gpu_number(device), nbytes), False)
