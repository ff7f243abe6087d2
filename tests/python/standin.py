"""A stand-in for a framework: tensors that give and take DLPack, made with ctypes on the driver that cushim uses."""

import array
import contextlib
import ctypes as c
import functools
import math
import os
import threading
import types
import weakref

LEGACY, VERSIONED = b"dltensor", b"dltensor_versioned"
USED = {LEGACY: b"used_dltensor", VERSIONED: b"used_dltensor_versioned"}
Callback = c.CFUNCTYPE(None, c.c_void_p)
Lengths = c.POINTER(c.c_int64)


class Described(c.Structure):
    _fields_ = [("data", c.c_uint64), ("device", c.c_int32 * 2), ("rank", c.c_int32), ("code", c.c_uint8),
                ("bits", c.c_uint8), ("lanes", c.c_uint16), ("shape", Lengths), ("strides", Lengths),
                ("byte_offset", c.c_uint64)]


class Legacy(c.Structure):
    _fields_ = [("tensor", Described), ("context", c.c_void_p), ("deleter", c.c_void_p)]


class Versioned(c.Structure):
    _fields_ = [("version", c.c_uint32 * 2), ("context", c.c_void_p), ("deleter", c.c_void_p), ("flags", c.c_uint64),
                ("tensor", Described)]


def python_function(name, result, *arguments):
    return c.PYFUNCTYPE(result, *arguments)((name, c.pythonapi))


new_capsule = python_function("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
capsule_name = python_function("PyCapsule_GetName", c.c_char_p, c.py_object)
capsule_pointer = python_function("PyCapsule_GetPointer", c.c_void_p, c.py_object, c.c_char_p)
rename_capsule = python_function("PyCapsule_SetName", c.c_int, c.py_object, c.c_char_p)


@functools.cache
def driver():
    return c.CDLL(os.environ.get("CUSHIM_DRIVER", "libcuda.so.1"))


def call(name, *arguments):
    result = getattr(driver(), name)(*(c.c_uint64(item) if isinstance(item, int) else item for item in arguments))
    if result != 0:
        raise RuntimeError(f"{name} gave {result}")


def make(name, *arguments):
    made = c.c_uint64()
    call(name, c.byref(made), *arguments)
    return made.value


@functools.cache
def context(gpu):
    call("cuInit", 0)
    return make("cuDevicePrimaryCtxRetain", gpu)


def use(gpu):
    call("cuCtxSetCurrent", context(gpu))


def read(address, size, gpu=0):
    use(gpu)
    target = c.create_string_buffer(size)
    call("cuMemcpyDtoH_v2", target, address, size)
    return target.raw


def write(address, data, gpu=0):
    use(gpu)
    call("cuMemcpyHtoD_v2", address, data, len(data))
    call("cuStreamSynchronize", 0)


@contextlib.contextmanager
def side_stream():
    """No other stream waits for this one unless it is told to."""
    use(0)
    stream = make("cuStreamCreate", 1)
    try:
        yield stream
    finally:
        call("cuStreamSynchronize", stream)
        call("cuStreamDestroy_v2", stream)


@contextlib.contextmanager
def stalled_stream():
    """Gives a stream whose work waits for an event to be set, and that event. The stall needs Python's lock to end."""
    gate = threading.Event()
    stall = Callback(lambda _: gate.wait())
    with side_stream() as stream:
        call("cuLaunchHostFunc", stream, stall, 0)
        try:
            yield stream, gate
        finally:
            gate.set()


class Memory:
    live = weakref.WeakSet()

    def __init__(self, data, gpu=0, managed=False):
        use(gpu)
        self.gpu, self.size = gpu, len(data)
        self.address = make("cuMemAllocManaged", self.size, 1) if managed else make("cuMemAlloc_v2", self.size)
        write(self.address, data, gpu)
        weakref.finalize(self, call, "cuMemFree_v2", self.address).atexit = False
        self.live.add(self)

    def read(self):
        return read(self.address, self.size, self.gpu)


# By the address of each capsule that has been given out, what the capsule keeps alive.
offers = {}
end_offer = Callback(lambda capsule: offers.pop(capsule) and None)


class Tensor:
    """Gives DLPack. Its attributes can be changed, to describe any tensor."""

    def __init__(self, memory, shape=None, **attributes):
        self.memory, self.shape = memory, (memory.size,) if shape is None else shape
        self.device, self.stream = (2, memory.gpu), 0
        self.strides, self.offset, self.bits, self.lanes, self.flags, self.version = None, 0, 8, 1, 0, (1, 0)
        vars(self).update(attributes)

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream, max_version=None, copy=None):
        assert stream > 2 and copy is not True
        use(self.memory.gpu)
        event = make("cuEventCreate", 2)
        call("cuEventRecord", event, self.stream)
        call("cuStreamWaitEvent", stream, event, 0)
        call("cuEventDestroy_v2", event)
        shape, strides = (None if it is None else (c.c_int64 * len(it))(*it) for it in (self.shape, self.strides))
        tensor = Described(self.memory.address, self.device, len(shape), 1, self.bits, self.lanes, shape, strides,
                           self.offset)
        managed = Versioned(self.version, flags=self.flags, tensor=tensor) if max_version else Legacy(tensor)
        capsule = new_capsule(c.addressof(managed), VERSIONED if max_version else LEGACY, end_offer)
        offers[id(capsule)] = (managed, shape, strides, self.memory)
        return capsule


class OldTensor(Tensor):
    def __dlpack__(self, stream):
        return super().__dlpack__(stream=stream)


class Interfaced:
    """Gives __cuda_array_interface__ alone."""

    def __init__(self, memory, offset=0, **entries):
        self.memory = memory
        self.__cuda_array_interface__ = {
            "version": 3, "data": (memory.address + offset, False), "typestr": "|u1", "shape": (memory.size,), **entries
        }


class Taken:
    """Takes over a DLPack capsule, as a framework does."""

    def __init__(self, capsule):
        self.name = capsule_name(capsule)
        self.pointer = capsule_pointer(capsule, self.name)
        self.managed = (Legacy if self.name == LEGACY else Versioned).from_address(self.pointer)
        rename_capsule(capsule, USED[self.name])
        self.tensor = self.managed.tensor
        self.shape = tuple(self.tensor.shape[: self.tensor.rank])
        # As some frameworks do, it keeps Python's lock while it calls the deleter.
        self.delete = weakref.finalize(self, c.PYFUNCTYPE(None, c.c_void_p)(self.managed.deleter), self.pointer)

    def read(self):
        return read(self.tensor.data, math.prod(self.shape) * self.tensor.bits // 8, self.tensor.device[1])

    def floats(self):
        return array.array("f", self.read())

    def sum(self):
        return sum(self.floats())

    def __add__(self, other):
        return types.SimpleNamespace(sum=lambda: self.sum() + other.sum())


# The little of PyTorch that the examples and the docs use.


def from_dlpack(view):
    return Taken(view.__dlpack__(stream=1, max_version=(1, 0)))


def full(shape, value, device):
    return Tensor(Memory(array.array("f", [value]).tobytes() * math.prod(shape)), shape, bits=32)


cuda = types.SimpleNamespace(memory_allocated=lambda: sum(memory.size for memory in Memory.live))
