"""Run a kernel through libcushim.so, whose path is the argument, with nothing but ctypes."""

import ctypes as c
import sys

PTX = b"""
.version 7.0
.target sm_52
.address_size 64
.visible .entry twice(.param .u64 number)
{
    .reg .u64 %at;
    .reg .u32 %value;
    ld.param.u64 %at, [number];
    ld.u32 %value, [%at];
    add.u32 %value, %value, %value;
    st.u32 [%at], %value;
    ret;
}
"""


class LaunchConfig(c.Structure):
    _fields_ = [
        ("grid", c.c_uint * 3),
        ("block", c.c_uint * 3),
        ("cluster", c.c_uint * 3),
        ("shared_bytes", c.c_uint),
        ("flags", c.c_uint),
        ("stream", c.c_void_p),
        ("reserved", c.c_ubyte * 32),
    ]


class Argument(c.Structure):
    _fields_ = [("value", c.c_void_p), ("size", c.c_size_t)]


cushim = c.CDLL(sys.argv[1])
cushim.cushim_error_message.restype = c.c_char_p
cushim.cushim_buffer_address.restype = c.c_ulonglong


def call(name, *arguments):
    if getattr(cushim, "cushim_" + name)(*arguments) != 0:
        sys.exit(cushim.cushim_error_message().decode(errors="replace"))


device, module, kernel, buffer = (c.c_void_p() for _ in range(4))
number = c.c_int(21)
start, size = c.c_size_t(0), c.c_size_t(c.sizeof(number))

call("device_open", 0, c.byref(device))
call("module_load", device, PTX, c.c_size_t(len(PTX)), c.byref(module))
call("module_kernel", module, b"twice", c.byref(kernel))
call("buffer_create", device, 0, size, c.byref(buffer))
call("buffer_write", buffer, start, c.byref(number), size, None)

address = c.c_ulonglong(cushim.cushim_buffer_address(buffer))
argument = Argument(c.addressof(address), c.sizeof(address))
call("launch", kernel, c.byref(LaunchConfig(grid=(1,), block=(1,))), c.byref(argument), c.c_size_t(1))
call("buffer_read", buffer, start, c.byref(number), size, None)

call("buffer_destroy", buffer)
call("module_destroy", module)
call("device_close", device)
print("twice 21 is", number.value)
sys.exit(number.value != 42)
