#!/usr/bin/env python3
"""Pair each entry point with the function of the mock that implements it.

Usage: generate.py OUTPUT entry_points.inc SOURCE...

A source implements cuFoo_v2 by defining cushim_mock_cuFoo_v2. That function also serves the per-thread forms of
cuFoo_v2, and any other version of cuFoo whose parameters have the same types.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

PREFIX = "cushim_mock_"


class Entry(NamedTuple):
    name: str
    base: str
    types: tuple[str, ...]


def read_entries(text: str) -> list[Entry]:
    entries = []
    for name, base, parameters in re.findall(r"CUSHIM_ENTRY\((\w+),\s*(\w+),[^(]*\(([^)]*)\)", text):
        types = tuple(re.sub(r"\w+\s*$|\s", "", parameter) for parameter in parameters.split(","))
        entries.append(Entry(name, base, types))
    return entries


def main() -> None:
    output, listing, *sources = map(Path, sys.argv[1:])
    entries = read_entries(listing.read_text(encoding="utf-8"))
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    defined = set(re.findall(rf"^CUresult {PREFIX}(cu[A-Z]\w*)\(", text, re.MULTILINE))
    written = [entry for entry in entries if entry.name in defined]
    by_shape = {(entry.base, entry.types): entry.name for entry in written}

    lines = ["/* Generated: do not edit. */", "#pragma once"]
    lines += ['#include "base/cuda_all.h"', '#include "os/compiler.h"']
    lines += [f"CUSHIM_TYPEOF({entry.name}) {PREFIX}{entry.name};" for entry in written]
    for entry in entries:
        plain = re.sub(r"_pt(sz|ds)$", "", entry.name)
        found = plain if plain in defined else by_shape.get((entry.base, entry.types))
        call = f"{PREFIX}{found}(__VA_ARGS__)" if found else "CUDA_ERROR_NOT_SUPPORTED"
        unused = "" if found or entry.types == ("",) else "ignore(0, __VA_ARGS__), "
        lines.append(f"#define IMPLEMENT_{entry.name}(...) ({unused}{call})")
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
