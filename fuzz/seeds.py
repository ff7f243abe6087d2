#!/usr/bin/env python3
"""Make a folder of first inputs for each fuzzer: seeds.py SHARED_LIBRARY OUTPUT_FOLDER"""
import re
import struct
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
AROUND_STATEMENTS = """.version 8.7
.target sm_90
.address_size 64
.extern .func (.param .b32 count) vprintf(.param .b64 text, .param .b64 arguments);
.extern .func (.param .b64 memory) malloc(.param .b64 size);
.extern .func free(.param .b64 memory);
.extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line,
.param .b64 function, .param .b64 size);
.global .b8 format[32] = {FORMAT};
.func (.reg .b32 result) count_down(.reg .b32 n) {
.reg .pred p; setp.eq.u32 p, n, 0; sub.u32 result, n, 1; @!p call (result), count_down, (result); ret;
}
.entry k(.param .u64 first, .param .u64 second) {
.reg .b64 in, out, handle, d<2>; .reg .b32 lane, row, r<4>; .reg .pred p; .shared .align 16 .b8 tile[1024];
ld.param.u64 in, [first]; ld.param.u64 out, [second];
mov.u32 lane, %tid.x; cvt.u64.u32 handle, lane; add.u64 handle, handle, 1;
mov.u32 row, tile; mad.lo.u32 row, lane, 16, row;
mad.wide.u32 d0, lane, 16, in; ld.v4.b32 {r0, r1, r2, r3}, [d0]; ld.v2.b64 {d0, d1}, [d0];
st.shared.v2.b64 [row], {d0, d1};
bar.sync 0;
STATEMENTS
}
""".replace("FORMAT", ", ".join(map(str, b"%-*d %#llx %9.3e %c %p %.2s")))


def fixtures(folder: str, *suffixes: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted((TESTS / folder / "fixtures").iterdir()) if path.suffix in suffixes]


def linker_caches() -> list[bytes]:
    name, path = b"libcuda.so.1\0", b"/gpu/libcuda.so.1\0"
    new_header = struct.pack("=20sI24x", b"glibc-ld.so.cache1.1", 1)
    strings_at = len(new_header) + 24
    new = new_header + struct.pack("=III12x", 3, strings_at, strings_at + len(name)) + name + path
    old = struct.pack("=12sIIII", b"ld.so-1.7.0", 1, 3, 0, len(name)) + name + path
    return [new, old]


def messages(handle: bytes) -> list[bytes]:
    """In the form that ipc.c reads: whole and in two pieces, with each of its options."""
    def piece(data: bytes, descriptors: int) -> bytes:
        return bytes([len(data), descriptors]) + data

    sendings = [piece(handle, 0), piece(handle, 1), piece(handle[:100], 1) + piece(handle[100:], 0)]
    return [bytes([options]) + sending for options in range(4) for sending in sendings]


def single_kernels(module: str) -> Iterator[str]:
    """Each kernel of a compiler's PTX as a module of its own, with only the functions that it needs."""
    function = re.compile(r"(?ms)^(?:\.\w+ +)?\.(entry|func)\s+(?:\(.*?\)\s*)?(\w+)[^;{]*(?:;|\{.*?^\}$)")
    module = re.sub(r"(?s)\.section.*", "", re.sub(r"[ \t]*//.*", "", module))
    for kernel in function.finditer(module):
        if kernel[1] != "entry":
            continue
        names: set[str] = set()
        text = function.sub("", module) + kernel[0]
        while (found := set(re.findall(r"\w+", text))) != names:
            names = found
            text = function.sub(lambda match: match[0] if match[2] in names else "", module)
        yield re.sub(r"\n\s+", "\n", text)


def kernels() -> list[bytes]:
    with tarfile.open(TESTS / "fidelity/kernels/ptx.tar.xz") as archive:
        files = [archive.extractfile(entry) for entry in archive if "maths" not in entry.name]
        modules = [file.read().decode() for file in files if file]
    return [text.encode() for module in modules for text in single_kernels(module) if len(text) < 12000]


def statements() -> list[bytes]:
    """With a statement to a line, since the mutator works by lines."""
    lines = Path(__file__).with_name("engine_statements.txt").read_text().splitlines()[1:]
    return [AROUND_STATEMENTS.replace("STATEMENTS", line).replace("; ", ";\n").encode() for line in lines]


def main(library: Path, output: Path) -> None:
    handles = fixtures("api/ipc", ".handle")
    seeds = {
        "elf": [library.read_bytes()],
        "ld_cache": linker_caches(),
        "image": fixtures("image", ".ptx", ".cubin", ".fatbin", ".cu"),
        "link": [path.read_bytes() for path in sorted((TESTS / "image/fixtures/link").iterdir())]
        + [b"\0".join(fixtures("image", ".ptx")[:2]), (TESTS / "image/fixtures/lineinfo.cubin").read_bytes()],
        "engine": kernels() + statements() + fixtures("image", ".ptx"),
        "ipc": handles + [message for handle in handles for message in messages(handle)],
        "mock_settings": [b"devices=2,version=12020,fail=cuMemAlloc:3:2,kernels=./bodies.so,trace=calls.log",
                          b"version=12.4,memory=16G,concurrent_managed=0,fail=*:1:999"],
    }
    for fuzzer, inputs in seeds.items():
        if not inputs:
            sys.exit(f"found no fixtures for {fuzzer}")
        (output / fuzzer).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (output / fuzzer / str(number)).write_bytes(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
