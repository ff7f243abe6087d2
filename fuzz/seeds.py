#!/usr/bin/env python3
"""Make a folder of first inputs for each fuzzer: seeds.py SHARED_LIBRARY OUTPUT_FOLDER"""
import re
import struct
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"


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


def main(library: Path, output: Path) -> None:
    handles = fixtures("api/ipc", ".handle")
    seeds = {
        "elf": [library.read_bytes()],
        "ld_cache": linker_caches(),
        "image": fixtures("image", ".ptx", ".cubin", ".fatbin", ".cu"),
        "link": [path.read_bytes() for path in sorted((TESTS / "image/fixtures/link").iterdir())]
        + [b"\0".join(fixtures("image", ".ptx")[:2]), (TESTS / "image/fixtures/lineinfo.cubin").read_bytes()],
        "engine": kernels() + fixtures("image", ".ptx"),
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
