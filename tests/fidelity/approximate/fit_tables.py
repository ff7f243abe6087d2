"""Measure the approximate instructions of a GPU, and print src/ptx/ops/float/tables.c.

usage: fit_tables.py    needs numpy and a GPU

Each segment's coefficients are estimated by least squares, and accepted only if they give every measured bit.
"""

import ctypes
import itertools

import numpy

ONE = 0x3f800000
BINADE = 1 << 23
OFFSET_BITS = 17
UNIT = 2.0 ** 41
CONSTANT_STEP = 1 << 15
TURNS_PER_RADIAN = float(numpy.float32(0.15915494))
# For each binade from 2^-8 to 2^2, how many bits of the fraction choose a segment.
TANH_INDEX_BITS = [0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 3]

KERNEL = """.version 7.0
.target sm_75
.address_size 64
.visible .entry apply(.param .u64 values)
{
    .reg .b32 block, thread, x;
    .reg .b64 place;
    ld.param.u64 place, [values];
    mov.u32 block, %ctaid.x;
    mov.u32 thread, %tid.x;
    mad.lo.u32 thread, block, 256, thread;
    mad.wide.u32 place, thread, 4, place;
    ld.b32 x, [place];
    INSTRUCTION x, x;
    st.b32 [place], x;
}
"""

HEADING = """/*
 * The segments of each function that interpolate.c computes.
 * tests/fidelity/approximate/fit_tables.py wrote this file from the results of an H100.
 */
#include "ptx/ops/float/tables.h"

/* clang-format off */"""


class Gpu:
    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name, *arguments):
        if status := getattr(self.driver, name)(*arguments):
            raise SystemExit(f"{name} failed with {status}")

    def apply(self, instruction, bits):
        """The f32 results for these inputs, whose number is a multiple of 256."""
        values = bits.astype(numpy.uint32)
        host, size = ctypes.c_void_p(values.ctypes.data), ctypes.c_size_t(values.nbytes)
        module, kernel, memory = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64()
        self.call("cuModuleLoadData", ctypes.byref(module), KERNEL.replace("INSTRUCTION", instruction).encode())
        self.call("cuModuleGetFunction", ctypes.byref(kernel), module, b"apply")
        self.call("cuMemAlloc_v2", ctypes.byref(memory), size)
        self.call("cuMemcpyHtoD_v2", memory, host, size)
        arguments = (ctypes.c_void_p * 1)(ctypes.addressof(memory))
        self.call("cuLaunchKernel", kernel, len(values) // 256, 1, 1, 256, 1, 1, 0, None, arguments, None)
        self.call("cuMemcpyDtoH_v2", host, memory, size)
        self.call("cuMemFree_v2", memory)
        return values.view(numpy.float32)


def truncated_squares():
    x = numpy.arange(1 << OFFSET_BITS)
    squares = numpy.zeros_like(x)
    for low, high in itertools.combinations_with_replacement(range(OFFSET_BITS), 2):
        weight = low + high + (low != high) - 19
        if weight >= 0:
            squares += (x >> low & x >> high & 1) << weight
    return squares


SQUARES = truncated_squares()


def fit_segment(results, bias, steps):
    """The results are evenly spaced. The slope and the curve are multiples of the two steps."""
    # The first result is left out, since a function may treat an exact power of two by itself.
    offsets = ((numpy.arange(len(results)) << OFFSET_BITS) // len(results))[1:]
    squares = SQUARES[offsets]
    least = (results[1:].astype(float) * UNIT).astype(numpy.int64)
    # A result is truncated to an f32, and a logarithm to 36 places too.
    width = numpy.maximum(numpy.spacing(results[1:]).astype(float) * UNIT, 32).astype(numpy.int64)

    terms = numpy.stack([numpy.ones(len(offsets)), offsets, squares], axis=1)
    estimates = numpy.linalg.lstsq(terms, least - least[0] + width / 2, rcond=None)[0][1:]
    nearby = [[(round(value / step) + n) * step for n in (0, -1, 1)] for value, step in zip(estimates, steps)]
    for slope, curve in itertools.product(*nearby):
        rest = least - slope * offsets - curve * squares
        constant = int(rest.max() + (bias - rest.max()) % CONSTANT_STEP)
        if constant < (rest + width).min():
            return constant, slope, curve
    raise SystemExit("no coefficients give these results: this GPU interpolates in another way")


def quarter_turn():
    """For each multiple of 2^-25 of a turn, the least angle that reaches it."""
    turns = numpy.arange(BINADE) / 2.0 ** 25
    angles = (turns / TURNS_PER_RADIAN).astype(numpy.float32)
    return angles.view(numpy.uint32) + (angles.astype(float) * TURNS_PER_RADIAN < turns)


def tables(gpu):
    """For each function: its name, its results by segment, the low bits of each constant, and the two steps."""
    def split(name, inputs, count, scale=1):
        return numpy.split(gpu.apply(f"{name}.approx.ftz.f32", inputs) * numpy.float32(scale), count)

    one_to_two, one_to_four = ONE + numpy.arange(BINADE), ONE + numpy.arange(2 * BINADE)
    yield "rcp", split("rcp", one_to_two, 128), 0x1f9c, (2, 4)
    yield "rsqrt", split("rsqrt", one_to_four, 128), 0x7ffe, (2, 8)
    yield "sqrt", split("sqrt", one_to_four, 128), 0x7ffe, (2, 4)
    yield "ex2", split("ex2", one_to_two, 64, scale=0.5), 0x3f10, (8, 8)
    yield "lg2", split("lg2", one_to_two, 64), 0x1a28, (8, 16)
    yield "sin", split("sin", quarter_turn(), 64), 0, (16, 16)

    tanh = gpu.apply("tanh.approx.f32", numpy.arange(ONE - 8 * BINADE, ONE + 3 * BINADE, 16))
    binades = zip(numpy.split(tanh, len(TANH_INDEX_BITS)), TANH_INDEX_BITS)
    yield "tanh", [part for binade, bits in binades for part in numpy.split(binade, 1 << bits)], 0, (4, 8)


def print_tables(gpu):
    print(HEADING)
    for name, segments, bias, steps in tables(gpu):
        rows = ["{{{:#013x}, {:8}, {:8}}},".format(*fit_segment(results, bias, steps)) for results in segments]
        print(f"\nconst float_segment cushim_float_{name}_segments[{len(rows)}] = {{")
        for start in range(0, len(rows), 3):
            print("   ", *rows[start:start + 3])
        print("};")


if __name__ == "__main__":
    print_tables(Gpu())
