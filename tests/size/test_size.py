"""Check how much code libcushim.a adds to a program.

usage: test_size.py PROGRAM REASON_TO_SKIP
"""

import shutil
import subprocess
import sys

MOST_TEXT_BYTES = 90_000
SKIPPED = 77


def main(program, reason_to_skip):
    if reason_to_skip or not shutil.which("size"):
        print("skipped:", reason_to_skip or "binutils' size is not installed")
        return SKIPPED
    table = subprocess.check_output(["size", "--format=berkeley", program], encoding="utf-8")
    text = int(table.splitlines()[1].split()[0])
    print(f"{program} has {text} bytes of text, and must have under {MOST_TEXT_BYTES}")
    return 0 if text < MOST_TEXT_BYTES else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
