#!/usr/bin/env python3
"""Compiles the kernels of sources/ with each compiler. README.md says what that needs."""
import argparse
import ctypes
import io
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = HERE / "sources"
CUDA_13 = Path(os.environ.get("CUDA_13", "/usr/local/cuda"))
CUDA_12 = Path(os.environ.get("CUDA_12", "/usr/local/cuda-12"))
CLANG = os.environ.get("CLANG", "clang++")

PLAIN = ["algorithms", "numerics", "maths", "language", "synchronisation"]
EVERY = [*PLAIN, "narrow_floats", "groups", "standard_library", "cub"]
# What CI runs. The rest is too large to keep.
KEPT = ["nvcc13-*", "triton-*", "fast-*", "nvcc12-language", "nvcc12-groups", "nvcc12-standard_library",
        "nvrtc-numerics", "clang-algorithms", "clang-language", "clang-synchronisation", "debug13-language",
        "debug13-synchronisation", "debug12-numerics", "sm70-cub"]
TOLERANCES = {"floats": 4e-7, "doubles": 1e-14}
FAST_TOLERANCES = {"floats": 4e-6, "doubles": 1e-13}


def output_of(*command):
    return subprocess.run(command, cwd=SOURCES, check=True, stdout=subprocess.PIPE, text=True).stdout


def nvcc(cuda, *options):
    def compile_(name):
        with tempfile.NamedTemporaryFile(suffix=".ptx") as output:
            output_of(cuda / "bin/nvcc", "-ptx", "-std=c++17", *options, name, "-o", output.name)
            return Path(output.name).read_text()
    return compile_


def clang(*options):
    return lambda name: output_of(CLANG, "-S", "--cuda-device-only", "--cuda-gpu-arch=sm_90", f"--cuda-path={CUDA_12}",
                                  "-std=c++17", "-ffp-contract=off", "-fno-sized-deallocation", "-w",
                                  *options, name, "-o", "-")


def nvrtc(name):
    library = ctypes.CDLL(str(CUDA_13 / "lib64/libnvrtc.so"))
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    library.nvrtcCreateProgram(ctypes.byref(program), (SOURCES / name).read_bytes(), name.encode(), 0, None, None)
    options = ["-arch=compute_80", "-fmad=false", "-lineinfo", "-device-int128", f"-I{SOURCES}",
               f"-I{CUDA_13}/include", f"-I{CUDA_13}/include/cccl"]
    array = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    failed = library.nvrtcCompileProgram(program, len(options), array)
    what = "ProgramLog" if failed else "PTX"
    library[f"nvrtcGet{what}Size"](program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    library[f"nvrtcGet{what}"](program, text)
    if failed:
        raise RuntimeError(text.value.decode())
    return text.value.decode()


COMPILERS = {
    "nvcc13": (nvcc(CUDA_13, "-arch=sm_90", "-fmad=false"), EVERY),
    "nvcc12": (nvcc(CUDA_12, "-arch=sm_90", "-fmad=false", "--jump-table-density=0"), EVERY),
    "debug13": (nvcc(CUDA_13, "-arch=sm_90", "-fmad=false", "-G"), EVERY),
    # For the algorithms, it would write packed instructions that sm_80 lacks.
    "debug12": (nvcc(CUDA_12, "-arch=sm_80", "-fmad=false", "-G"), EVERY[1:]),
    "sm70": (nvcc(CUDA_12, "-arch=sm_70", "-fmad=false"), ["algorithms", "groups", "standard_library", "cub"]),
    "fast": (nvcc(CUDA_13, "-arch=sm_75", "--use_fast_math", "-lineinfo"), ["numerics", "maths"]),
    "nvrtc": (nvrtc, EVERY),
    "clang": (clang("-O2"), [*PLAIN, "narrow_floats", "groups", "cub"]),
    "clang0": (clang("-O0", "-g"), PLAIN),
}


def launch_lines(source, ptx, is_fast):
    for name, launch in re.findall(r'^KERNEL\w*\((\w+), "(.*?)"', source, re.M):
        if f".entry {name}(" in ptx and (not is_fast or "floats" in launch or "doubles" in launch):
            yield f"// launch {name} {launch}\n"


def with_tolerance(line, is_fast):
    """Turns "floats approximate" into "floats=TOLERANCE", and drops the type of a kernel that must be exact."""
    found = re.search(r" (floats|doubles)( approximate(?:=(\S+))?)?", line[0])
    if not found:
        return line[0]
    kind, is_approximate, stated = found.groups()
    tolerance = FAST_TOLERANCES[kind] if is_fast else stated or TOLERANCES[kind]
    return line[0].replace(found[0], f" {kind}={tolerance}" if is_fast or is_approximate else "")


def finished(ptx, is_fast=False):
    ptx = re.sub(r"(?m)^// launch .*", lambda line: with_tolerance(line, is_fast), ptx)
    # The folders of this host appear in these two places.
    ptx = re.sub(r'(\.file\s+\d+ )"(?:[^"]*" ")?(?:[^"]*/)?', r'\1"', ptx)
    return re.sub(r"(\.section\s+\.debug_(?:info|loc|pubnames|pubtypes)\s*\{)[^}]*", r"\1\n", ptx)


def make(folder, compiler, source):
    ptx = COMPILERS[compiler][0](source + ".cu")
    head = "".join(launch_lines((SOURCES / f"{source}.cu").read_text(), ptx, compiler == "fast"))
    (folder / f"{compiler}-{source}.ptx").write_text(finished(head + ptx, compiler == "fast"))


def make_triton(folder):
    output_of(sys.executable, "triton_kernels.py", folder)
    for path in folder.glob("triton-*.ptx"):
        path.write_text(finished(path.read_text()))


def pack(folder):
    with tarfile.open(HERE / "ptx.tar.xz", "w:xz", preset=9) as archive:
        for path in sorted(folder.glob("*.ptx"), key=lambda path: path.stem.split("-")[::-1]):
            if any(fnmatch(path.stem, pattern) for pattern in KEPT):
                entry = tarfile.TarInfo(path.name)
                entry.size = path.stat().st_size
                archive.addfile(entry, io.BytesIO(path.read_bytes()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the PTX goes")
    parser.add_argument("--only", default="*", metavar="PATTERN", help="compile only these, such as 'clang-*'")
    parser.add_argument("--pack", action="store_true", help="then put the files that CI runs in ptx.tar.xz")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(make, folder, compiler, source) for compiler, (_, sources) in COMPILERS.items()
                for source in sources if fnmatch(f"{compiler}-{source}", arguments.only)]
        if fnmatch("triton-", arguments.only):
            jobs.append(pool.submit(make_triton, folder))
    if failures := [str(job.exception()) for job in jobs if job.exception()]:
        sys.exit("\n".join(failures))
    if arguments.pack:
        pack(folder)


if __name__ == "__main__":
    main()
