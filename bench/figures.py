"""One measured figure, how a list of them is stored, and the tables of docs/performance.md."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Optional

MICROSECOND = 1e-6


class Spread(NamedTuple):
    """The median and the quartiles over the rounds of a timed figure."""

    median: float
    low: float
    high: float


@dataclass
class Figure:
    what: str
    peer: str
    unit: str
    ours: float
    theirs: float
    # For a timed figure: our time over the peer's, our time minus the peer's, and the ratio to reach (0: none).
    ratio: Optional[Spread] = None
    added: Optional[Spread] = None
    reach: float = 0
    # In place of a ratio to reach: the least speed, as a multiple of the peer's, or the most that cushim may add.
    least_speed: float = 0
    most_added: Optional[float] = None
    group: str = "counts"
    hardware: str = ""

    def is_in_nanoseconds(self) -> bool:
        """The ratio of a call that adds under a microsecond would say more about the raw call than about cushim."""
        if self.group != "calls" or self.added is None:
            return False
        # The rounds of a long call vary by many microseconds, so its median can come near zero by chance.
        is_resolved = self.added.high - self.added.low < 2 * MICROSECOND
        return is_resolved and abs(self.added.median) < MICROSECOND

    def ratio_to_reach(self) -> float:
        """Any aim of a timed figure, as our time over the peer's. 0 if it has none."""
        if self.ratio is None or self.is_in_nanoseconds():
            return 0
        if self.most_added is not None:
            return 1 + self.most_added / self.theirs
        return 1 / self.least_speed if self.least_speed else self.reach

    def is_missed(self) -> bool:
        if self.most_added is not None:
            return (self.added.median if self.added else self.ours - self.theirs) > self.most_added
        return self.ratio is not None and 0 < self.ratio_to_reach() < self.ratio.median

    def amount(self, value: float) -> str:
        if self.unit != "s":
            return f"{value:,.0f}"
        scale, unit = next((pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if value >= pair[0]), (1e-9, "ns"))
        return f"{value / scale:.3g} {unit}"

    def both_sides(self) -> list[str]:
        return [self.what, self.peer, self.amount(self.ours), self.amount(self.theirs)]


def nanoseconds(seconds: float) -> str:
    count = seconds * 1e9
    # Adding 0.0 turns -0.0 into 0.0.
    return f"{count:+,.0f}" if abs(count) >= 10 else f"{round(count, 1) + 0.0:+.1f}"


def added_row(figure: Figure) -> list[str]:
    assert figure.added
    median, low, high = map(nanoseconds, figure.added)
    return [*figure.both_sides(), f"{median} ns ({low} to {high})"]


def aim_row(figure: Figure) -> list[str]:
    if figure.ratio is None:
        result = f"{figure.ours - figure.theirs:+,.0f} {figure.unit}"
        aim = "" if figure.most_added is None else f"+{figure.most_added:,}"
    else:
        digits = 3 if figure.ratio.median > 0.01 else 5
        median, low, high = (f"{ratio:.{digits}f}" for ratio in figure.ratio)
        result = f"{median}× ({low} to {high})"
        aim = f"{figure.reach:g}×" if figure.reach else ""
    return [*figure.both_sides(), result, aim + (", missed" if figure.is_missed() else "")]


def gain_row(figure: Figure) -> list[str]:
    assert figure.ratio and figure.added
    speeds = [1 / ratio for ratio in (figure.ratio.median, figure.ratio.high, figure.ratio.low)]
    if figure.most_added is not None:
        result, aim = added_row(figure)[-1], f"at most {figure.most_added / MICROSECOND:g} µs more"
    elif 0 < figure.least_speed < 1:
        result, aim = "{:.0%} of its speed ({:.0%} to {:.0%})".format(*speeds), f"at least {figure.least_speed:.0%}"
    elif figure.least_speed or (not figure.reach and speeds[0] > 1):
        result = "{:.1f} times as fast ({:.1f} to {:.1f})".format(*speeds)
        aim = f"at least {figure.least_speed:g} times as fast" if figure.least_speed else ""
    else:
        result = "{:.2f} times as long ({:.2f} to {:.2f})".format(*figure.ratio)
        aim = f"at most {figure.reach:g} times as long" if figure.reach else ""
    return [*figure.both_sides(), result, aim + (", missed" if figure.is_missed() else "")]


def step_row(figure: Figure) -> list[str]:
    assert figure.ratio
    digits = 3 if figure.group == "first export" else 1
    return [figure.what, figure.amount(figure.ours), f"{figure.ratio.median:,.{digits}f}"]


class Table(NamedTuple):
    heading: str
    group: str
    columns: list[str]
    row: Callable[[Figure], list[str]]

    def holds(self, figure: Figure) -> bool:
        return figure.group == self.group and figure.is_in_nanoseconds() == (self.row is added_row)

    def text(self, figures: list[Figure]) -> str:
        header, *rows = ("| " + " | ".join(cells) + " |" for cells in [self.columns, *map(self.row, figures)])
        return "\n".join([header, "|---" * len(self.columns) + "|", *rows])


BOTH_SIDES = ["what", "peer", "cushim takes", "the peer takes"]
WITH_AIM = [*BOTH_SIDES, "result", "aim"]
# In the order of docs/performance.md, and under its headings.
TABLES = [
    Table("Gains over the plain calls", "gains", WITH_AIM, gain_row),
    Table("Threaded copies of each size", "sizes", WITH_AIM, aim_row),
    Table("Calls that add under a microsecond", "calls", [*BOTH_SIDES, "added"], added_row),
    Table("Other calls", "calls", WITH_AIM, aim_row),
    Table("The mock", "mock", WITH_AIM, aim_row),
    Table("Instructions, system calls and bytes", "counts", WITH_AIM, aim_row),
    Table("Kernels on the mock", "engine", WITH_AIM, aim_row),
    Table("A host with no driver", "no driver", WITH_AIM, aim_row),
    Table("Single steps", "steps", ["step", "time", "as a multiple of `cuCtxGetCurrent`"], step_row),
    Table("The steps of a first export", "first export", ["step", "time", "as a multiple of the raw export"], step_row),
]


def tables(figures: list[Figure]) -> str:
    filled = ((table, list(filter(table.holds, figures))) for table in TABLES)
    return "\n\n".join(f"### {table.heading}\n\n{table.text(rows)}" for table, rows in filled if rows)


def save(figures: list[Figure], path: Path) -> None:
    path.write_text("".join(json.dumps(asdict(figure)) + "\n" for figure in figures))


def parse(lines: str) -> list[Figure]:
    return [
        Figure(**{key: Spread(*value) if isinstance(value, list) else value for key, value in json.loads(line).items()})
        for line in lines.splitlines()
    ]
