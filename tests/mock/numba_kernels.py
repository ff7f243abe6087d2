"""Run kernels of Numba's CUDA target, and check their results. Without Numba and its compiler, exit with 77."""

import math
import sys
import tempfile
import warnings

try:
    import numpy
    from numba import cuda, float32
    from numba.cuda.cudadrv import nvvm
except ImportError:
    sys.exit(77)
if not nvvm.is_available():
    sys.exit(77)

warnings.simplefilter("ignore")  # about the speed of small launches
THREADS = 64
scale = cuda.declare_device("scale", "float32(float32)")
SCALE = b""".version 7.0
.target sm_70
.address_size 64
.visible .func (.param .b32 status) scale(.param .b64 result, .param .b32 value) {
  .reg .b64 address; .reg .f32 x;
  ld.param.b64 address, [result]; ld.param.f32 x, [value]; mul.f32 x, x, 3.0; st.f32 [address], x;
  st.param.b32 [status], 0; ret;
}
"""


@cuda.jit
def waves(x, y):
    i = cuda.grid(1)
    if i < x.size:
        y[i] = math.sin(x[i]) + 2 * x[i]


@cuda.jit
def total(x, out):
    part = cuda.shared.array(THREADS, float32)
    lane = cuda.threadIdx.x
    part[lane] = x[cuda.grid(1)]
    step = THREADS // 2
    while step:
        cuda.syncthreads()
        if lane < step:
            part[lane] += part[lane + step]
        step //= 2
    if lane == 0:
        cuda.atomic.add(out, 0, part[0])


def scaled(x):
    x[cuda.grid(1)] = scale(x[cuda.grid(1)])


x = numpy.arange(4 * THREADS, dtype=numpy.float32)
y, out = numpy.zeros(250, numpy.float32), numpy.zeros(1, numpy.float32)
waves[4, THREADS](x[:250], y)
numpy.testing.assert_allclose(y, numpy.sin(x[:250]) + 2 * x[:250], rtol=1e-6)
total[4, THREADS](x, out)
numpy.testing.assert_equal(out, [x.sum()])
with tempfile.NamedTemporaryFile(suffix=".ptx") as file:
    file.write(SCALE)
    file.flush()
    cuda.jit(link=[file.name])(scaled)[4, THREADS](x)
numpy.testing.assert_equal(x, 3 * numpy.arange(4 * THREADS))
print("Numba's kernels gave the right results")
