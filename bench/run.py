"""usage: run.py BUILD. Run the benchmarks that this host can, print the tables, and save BUILD/bench/figures.jsonl."""

import importlib.util
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Union

from counts import counted_figures
from figures import Figure, parse, save, tables

SKIPPED = 77


def ask_doctor(build: Path) -> Any:
    return json.loads(subprocess.run([build / "src/cli/cushim", "doctor", "--json"], capture_output=True).stdout)


def hardware(doctor: Any) -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gpu = "no GPU"
    if doctor["devices"]:
        major, minor = divmod(doctor["driver"]["version"] // 10, 100)
        gpu = f"{doctor['devices'][0]['name']}, CUDA {major}.{minor}"
    return "; ".join([*processor[:1], gpu])


def timed_figures(programs: Path, has_driver: bool, failures: list[str]) -> Iterator[Figure]:
    def present(*names: str) -> list[Path]:
        for name in names:
            if not (programs / name).exists():
                print(f"skipped: the comparison with {name}, which was not built", file=sys.stderr)
        return [programs / name for name in names if (programs / name).exists()]

    # Each command, after the group that decides which table its figures go in.
    copies = programs / "bench_copies"
    commands: list[tuple[str, Sequence[Union[Path, str]]]] = [
        ("gains", [copies, "gains"]),
        ("gains", present("bench_pools")),
        ("gains", present("bench_wait")),
        ("sizes", [copies, "sizes"]),
        ("calls", present("bench_calls", "libloops_dropin.so", "libloops_lcuda.so", "libloops_nv_codec.so")),
        ("calls", present("bench_launch", "libruntime_launches.so")),
        ("calls", present("bench_api")),
        ("calls", present("bench_ipc")),
        ("mock", present("bench_mock")),
        ("mock", present("bench_growth")),
        ("engine", present("bench_engine")),
        ("steps", present("bench_parts")),
        ("first export", present("bench_first_export")),
    ]
    if importlib.util.find_spec("torch"):
        commands.insert(0, ("gains", [copies, "torch", sys.executable, Path(__file__).with_name("torch_upload.py")]))
    else:
        print("skipped: the comparison with PyTorch, which is not installed", file=sys.stderr)
    if present("first_call_nv_codec"):
        first_call = present("bench_first_call", "first_call_dropin", "first_call_nv_codec")
        commands.insert(0, ("calls" if has_driver else "no driver", first_call))
    for group, command in commands:
        name = Path(command[0]).name
        ran = subprocess.run(command, capture_output=True, text=True)
        if ran.returncode == SKIPPED:
            print(f"skipped: {name}, which needs a GPU", file=sys.stderr)
        elif ran.returncode != 0:
            failures.append(f"{name} failed with status {ran.returncode}: {ran.stderr}")
        yield from (replace(figure, group=group) for figure in parse(ran.stdout))


def main(build: Path) -> None:
    figures: list[Figure] = []
    if all(map(shutil.which, ("valgrind", "strace", "strip"))):
        figures += counted_figures(build)
    else:
        print("skipped: the counted figures, which need valgrind, strace and strip", file=sys.stderr)
    failures: list[str] = []
    doctor = ask_doctor(build)
    figures += timed_figures(build / "bench", doctor["driver"] is not None, failures)
    host = hardware(doctor)
    for figure in figures:
        figure.hardware = host
    save(figures, build / "bench/figures.jsonl")
    print(f"{host}\n\n{tables(figures)}")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
