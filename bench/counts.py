"""The figures that are counted, not timed: instructions (valgrind), system calls (strace) and bytes."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from figures import Figure

REPEATS = 10000


def instructions(command: list[str], variables: dict[str, str]) -> int:
    with tempfile.NamedTemporaryFile("r") as profile:
        callgrind = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={profile.name}"]
        subprocess.run([*callgrind, *command], env={"PATH": "/usr/bin:/usr/local/bin", **variables}, check=True)
        return int(re.findall(r"^summary: (\d+)", Path(profile.name).read_text(), re.MULTILINE)[0])


def instructions_each(command: list[str], variables: dict[str, str]) -> int:
    """Run with two numbers of repeats and subtract, which leaves out start-up and other work that is done once."""
    once, twice = (instructions([*command, str(count)], variables) for count in (REPEATS, 2 * REPEATS))
    return round((twice - once) / REPEATS)


def system_calls(program: Path, variables: dict[str, str]) -> int:
    command = ["strace", "-qq", *(f"-E{name}={value}" for name, value in variables.items()), str(program)]
    return len(subprocess.run(command, capture_output=True, check=True).stderr.splitlines())


def stripped_size(program: Path) -> int:
    with tempfile.NamedTemporaryFile() as copy:
        subprocess.run(["strip", "-o", copy.name, program], check=True)
        return Path(copy.name).stat().st_size


def call_figures(programs: Path, instant: dict[str, str], mock: dict[str, str]) -> Iterator[Figure]:
    def a_call(way: str) -> int:
        return instructions_each([str(programs / "repeat_calls"), str(programs / f"libloops_{way}.so")], instant)

    yield Figure(
        "a call through the drop-in", "-lcuda", "instructions", a_call("dropin"), a_call("lcuda"), most_added=1
    )
    if (programs / "libloops_nv_codec.so").exists():
        yield Figure(
            "a call through the drop-in", "nv-codec-headers", "instructions", a_call("dropin"), a_call("nv_codec")
        )
    checked, raw = (instructions_each([str(programs / "repeat_launches"), way], mock) for way in ("checked", "raw"))
    yield Figure("cushim_launch with 3 arguments", "raw", "instructions", checked, raw, most_added=250)


def start_up_figures(programs: Path, instant: dict[str, str]) -> Iterator[Figure]:
    def start_up(name: str) -> int:
        return instructions([str(programs / f"idle_{name}")], instant)

    ours, empty, lcuda = (programs / f"idle_{name}" for name in ("dropin_lazy", "empty_lazy", "lcuda"))
    what = "start-up with no CUDA call"
    yield Figure(
        what, "an empty program", "instructions", start_up("dropin_lazy"), start_up("empty_lazy"), most_added=5000
    )
    yield Figure(
        f"{what}, linked with -z now",
        "an empty program",
        "instructions",
        start_up("dropin_now"),
        start_up("empty_now"),
        most_added=5000,
    )
    yield Figure(
        what, "-lcuda to a driver that does nothing", "instructions", start_up("dropin_lazy"), start_up("lcuda")
    )
    yield Figure(
        what,
        "an empty program",
        "system calls",
        system_calls(ours, instant),
        system_calls(empty, instant),
        most_added=0,
    )
    yield Figure(
        "a program with 15 entry points, stripped",
        "-lcuda",
        "bytes",
        stripped_size(ours),
        stripped_size(lcuda),
        most_added=32000,
    )


def counted_figures(build: Path) -> Iterator[Figure]:
    programs = build / "bench"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "libcuda.so.1").symlink_to(programs / "libinstant_driver.so")
        instant = {"LD_LIBRARY_PATH": folder}
        yield from call_figures(programs, instant, {"CUSHIM_DRIVER": str(build / "src/mock/driver/libcuda.so.1")})
        yield from start_up_figures(programs, instant)
