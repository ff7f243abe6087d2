"""The extension module. A failure of cushim raises what _errors.error_for gives."""

from collections.abc import Callable
from typing import NewType, TypeVar

_T = TypeVar("_T")
# Capsules. A hold keeps a buffer alive, and a watch does not.
_Hold = NewType("_Hold", object)
_Watch = NewType("_Watch", object)
# A hold, and its buffer's GPU, address and size.
_Memory = tuple[_Hold, int, int, int]

def version() -> str: ...
def available() -> bool: ...
def init() -> None: ...
def gpu_of(address: int, /) -> int | None:
    """None if the driver does not know the address."""

def wait_for_gpu(gpu: int, /) -> None:
    """Wait for the work that is now on any stream."""

def wait_for_stream(gpu: int, stream: int, /) -> None: ...
def call_and_wait(gpu: int, function: Callable[[int], _T], /) -> _T:
    """Call the function with a new stream, and wait for what it puts there."""

def allocate(gpu: int, size: int, /) -> _Memory: ...
def wrap(gpu: int, address: int, size: int, /) -> _Memory:
    """It refuses memory that cannot be exported."""

def send(hold: _Hold, socket: int, timeout_ms: int, /) -> bool | None:
    """None if the time ran out, and else True."""

def receive(gpu: int, read_only: bool, socket: int, timeout_ms: int, /) -> _Memory | None:
    """None if the time ran out. A negative GPU means the exporter's."""

def watch(hold: _Hold, /) -> _Watch: ...
def is_released(watch: _Watch, /) -> bool: ...
def make_dlpack(
    hold: _Hold, gpu: int, address: int, code: int, bits: int, shape: tuple[int, ...], minor: int, read_only: bool, /
) -> object:
    """A capsule of version 1.minor, or the legacy one if minor is negative. The caller has checked the shape."""

def read_dlpack(capsule: object, /) -> tuple[int, int, tuple[int, ...], tuple[int, ...] | None, int]:
    """The address, bits of an element, shape, strides and flags. The capsule goes on owning its tensor."""
