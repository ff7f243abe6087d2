"""usage: run.py BUILD. Run the benchmarks that this host can, print a table, and save BUILD/bench/figures.jsonl."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from counts import counted_figures
from figures import Figure, parse, save, table

SKIPPED = 77


def hardware(build: Path) -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    doctor = json.loads(subprocess.run([build / "src/cli/cushim", "doctor", "--json"], capture_output=True).stdout)
    gpu = "no GPU"
    if doctor["devices"]:
        major, minor = divmod(doctor["driver"]["version"] // 10, 100)
        gpu = f"{doctor['devices'][0]['name']}, CUDA {major}.{minor}"
    return "; ".join([*processor[:1], gpu])


def timed_figures(programs: Path, failures: list[str]) -> Iterator[Figure]:
    def present(*names: str) -> list[Path]:
        for name in names:
            if not (programs / name).exists():
                print(f"skipped: the comparison with {name}, which was not built", file=sys.stderr)
        return [programs / name for name in names if (programs / name).exists()]

    commands = [
        present("bench_calls", "libloops_dropin.so", "libloops_lcuda.so", "libloops_nv_codec.so"),
        present("bench_launch", "libruntime_launches.so"),
        present("bench_api"),
        present("bench_ipc"),
        present("bench_mock"),
        present("bench_growth"),
        present("bench_parts"),
        present("bench_first_export"),
    ]
    if present("first_call_nv_codec"):
        commands.insert(0, present("bench_first_call", "first_call_dropin", "first_call_nv_codec"))
    for command in commands:
        ran = subprocess.run(command, capture_output=True, text=True)
        if ran.returncode == SKIPPED:
            print(f"skipped: {command[0].name}, which needs a GPU", file=sys.stderr)
        elif ran.returncode != 0:
            failures.append(f"{command[0].name} failed with status {ran.returncode}: {ran.stderr}")
        yield from parse(ran.stdout)


def main(build: Path) -> None:
    figures: list[Figure] = []
    if all(map(shutil.which, ("valgrind", "strace", "strip"))):
        figures += counted_figures(build)
    else:
        print("skipped: the counted figures, which need valgrind, strace and strip", file=sys.stderr)
    failures: list[str] = []
    figures += timed_figures(build / "bench", failures)
    host = hardware(build)
    for figure in figures:
        figure.hardware = host
    save(figures, build / "bench/figures.jsonl")
    print(f"{host}\n\n{table(figures)}")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
