"""Waiting on a socket as the socket's own methods do."""

import errno
import math
import time
from collections.abc import Callable
from typing import Protocol, TypeVar

T = TypeVar("T")

# Python runs its signal handlers between two attempts. One this short takes a whole message or nothing.
LONGEST_ATTEMPT_MS = 100


class HasFileno(Protocol):
    def fileno(self) -> int:
        ...


Socket = HasFileno | int


def descriptor_of(sock: Socket) -> int:
    if isinstance(sock, int):
        return sock
    if not hasattr(sock, "fileno"):
        raise TypeError(f"a {type(sock).__name__} is not a socket: pass a connected Unix socket, or its descriptor")
    descriptor = sock.fileno()
    if descriptor < 0:
        raise OSError(errno.EBADF, "the socket is closed")
    return descriptor


def keep_trying(sock: Socket, attempt: Callable[[int, int], T | None], what_failed: str) -> T:
    """Call attempt(descriptor, timeout_ms) until it gives something, or the socket's timeout has run out."""
    timeout = sock.gettimeout() if hasattr(sock, "gettimeout") else None
    left = math.inf if timeout is None else timeout
    deadline = time.monotonic() + left
    while (result := attempt(descriptor_of(sock), math.ceil(min(left * 1000, LONGEST_ATTEMPT_MS)))) is None:
        if timeout == 0:
            raise BlockingIOError(errno.EAGAIN, f"{what_failed}, and the socket does not block")
        left = deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError(f"{what_failed} within the socket's timeout of {timeout:g} s")
    return result
