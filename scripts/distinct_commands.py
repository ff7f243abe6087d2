"""Filter a compile_commands.json, so that clang-tidy does not check the same code once for each target.

A file keeps one command for each set of macros that it is compiled with, since those choose its #if branches.
"""

import json
import shlex
import sys

# It changes only the visibility of the public functions.
IGNORED = {"-DCUSHIM_BUILDING_ARCHIVE"}


def macros(command: str) -> frozenset[str]:
    return frozenset(word for word in shlex.split(command) if word.startswith("-D")) - IGNORED


if __name__ == "__main__":
    distinct = {(entry["file"], macros(entry["command"])): entry for entry in json.load(sys.stdin)}
    json.dump(list(distinct.values()), sys.stdout)
