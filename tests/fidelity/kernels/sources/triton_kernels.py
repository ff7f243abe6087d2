"""usage: triton_kernels.py FOLDER. Compiles each kernel below to FOLDER/triton-NAME.ptx. Needs no GPU."""
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

KERNELS = []


def kernel(launch, arch=90, warps=4):
    """A dot is for sm_80, since sm_90 would use wgmma."""
    def register(function):
        KERNELS.append((triton.jit(function), launch, arch, warps))
    return register


@triton.jit
def real(bits):
    return (bits >> 8).to(tl.float32) * (1.0 / (1 << 23))


@triton.jit
def bits_of(x):
    return x.to(tl.float32).to(tl.int32, bitcast=True)


@triton.jit
def square(rows: tl.constexpr, columns: tl.constexpr):
    return tl.arange(0, rows)[:, None] * columns + tl.arange(0, columns)[None, :]


@kernel("grid=3")
def masked_add(source, out):
    i = tl.program_id(0) * 512 + tl.arange(0, 512)
    total = real(tl.load(source + i, mask=i < 1301, other=0)) + real(tl.load(source + 2000 + i))
    tl.store(out + i, bits_of(total), mask=i < 1400)


@kernel("grid=3 floats approximate")
def softmax(source, out):
    i = tl.arange(0, 256)
    x = tl.where(i < 200, 6 * real(tl.load(source + tl.program_id(0) * 256 + i)), -float("inf"))
    weights = tl.exp(x - tl.max(x, 0))
    tl.store(out + tl.program_id(0) * 256 + i, bits_of(weights / tl.sum(weights, 0) * 50))


@kernel("grid=1 floats approximate")
def layer_norm_and_activations(source, out):
    i = square(8, 64)
    x = 3 * real(tl.load(source + i))
    centred = x - tl.sum(x, 1)[:, None] / 64
    y = centred * tl.rsqrt(tl.sum(centred * centred, 1)[:, None] / 64 + 1e-5)
    tl.store(out + i, bits_of(y * tl.sigmoid(y) + tl.erf(y) + tl.log(tl.abs(y) + 1) + tl.sin(y)))


@kernel("grid=1")
def scans_and_arg_max(source, out):
    i = square(16, 32)
    x = tl.load(source + i) >> 8
    tl.store(out + i, tl.cumsum(x, 0) ^ tl.cumsum(x, 1))
    tl.store(out + 512 + tl.arange(0, 16), tl.argmax(x, 1))
    tl.store(out + 600 + tl.arange(0, 32), tl.xor_sum(x, 0))


@kernel("grid=1", warps=2)
def sort_and_histogram(source, out):
    i = tl.arange(0, 128)
    x = tl.load(source + i)
    tl.store(out + i, tl.sort(x))
    tl.store(out + 128 + tl.arange(0, 32), tl.histogram(x & 31, 32))


@kernel("grid=1")
def transpose_and_narrow(source, out):
    x = 100 * real(tl.load(source + square(32, 64)))
    y = x.to(tl.float16) + x.to(tl.float8e4nv).to(tl.float16)
    tl.store(out + square(64, 32), bits_of(tl.trans(y)) ^ bits_of(tl.trans(x.to(tl.bfloat16))))


@kernel("grid=2")
def random_numbers(source, out):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(out + i, tl.randint(tl.load(source), i).to(tl.int32) // ((tl.load(source + i) & 0xfff) + 1))


@kernel("grid=4")
def atomics_and_a_lock(source, out):
    i = tl.arange(0, 128)
    x = tl.load(source + tl.program_id(0) * 128 + i)
    tl.atomic_add(out + 256 + (x & 15), x)
    tl.atomic_max(out + 300 + (x & 7), x, sem="relaxed")
    while tl.atomic_cas(out + 400, 0, 1) == 1:
        pass
    tl.store(out + i, tl.load(out + i) + x)
    tl.debug_barrier()
    tl.atomic_xchg(out + 400, 0)


@kernel("grid=1", arch=80)
def pipelined_dot_of_bytes(source, out):
    data = source.to(tl.pointer_type(tl.int8))
    total = tl.zeros((32, 32), tl.int32)
    for k in range(4):
        a, b = tl.load(data + k * 2048 + square(32, 64)), tl.load(data + 8192 + k * 2048 + square(64, 32))
        total = tl.dot(a, b, total, out_dtype=tl.int32)
    tl.store(out + square(32, 32), total)


@kernel("grid=2", arch=80)
def dot_of_halves(source, out):
    a = real(tl.load(source + tl.program_id(0) * 1024 + square(32, 32)))
    b = real(tl.load(source + 4096 + square(32, 32)))
    tl.store(out + tl.program_id(0) * 1024 + square(32, 32), bits_of(tl.dot(a.to(tl.float16), b.to(tl.float16))))


@kernel("grid=1", arch=80, warps=2)
def dots_of_bfloats_and_tf32(source, out):
    a, b = real(tl.load(source + square(16, 32))), real(tl.load(source + 4096 + square(32, 16)))
    tl.store(out + square(16, 16), bits_of(tl.dot(a.to(tl.bfloat16), b.to(tl.bfloat16))))
    tl.store(out + 256 + square(16, 16), bits_of(tl.dot(a, b)))


@kernel("grid=1 floats approximate", arch=80, warps=2)
def attention(source, out):
    q = real(tl.load(source + square(32, 16))).to(tl.float16)
    top, total = tl.full((32,), -float("inf"), tl.float32), tl.zeros((32,), tl.float32)
    mixed = tl.zeros((32, 16), tl.float32)
    for tile in range(1, 3):
        k = real(tl.load(source + tile * 1024 + square(32, 16))).to(tl.float16)
        scores = tl.dot(q, tl.trans(k))
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - new_top[:, None]), tl.exp2(top - new_top)
        mixed = mixed * fade[:, None] + tl.dot(weights, k.to(tl.float32), input_precision="ieee")
        top, total = new_top, total * fade + tl.sum(weights, 1)
    tl.store(out + square(32, 16), bits_of(mixed / total[:, None]))


def main(folder):
    for function, launch, arch, warps in KERNELS:
        aligned = {(index,): [["tt.divisibility", 16]] for index in range(2)}
        source = ASTSource(function, {"source": "*i32", "out": "*i32"}, attrs=aligned)
        options = {"num_warps": warps, "enable_fp_fusion": False}
        compiled = triton.compile(source, target=GPUTarget("cuda", arch, 32), options=options)
        name = compiled.metadata.name
        head = f"// launch {name} block={32 * warps} shared={compiled.metadata.shared} {launch}\n"
        (folder / f"triton-{name}.ptx").write_text(head + compiled.asm["ptx"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
