"""One measured figure, and how a list of them is stored and shown."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Optional


@dataclass
class Figure:
    what: str
    peer: str
    unit: str
    ours: float
    theirs: float
    # A timed figure has the median and quartiles of its rounds' ratios, and the ratio to reach (0: none).
    ratio: Optional[float] = None
    low: float = 0
    high: float = 0
    reach: float = 0
    # A counted figure has what cushim may add.
    most_added: Optional[int] = None
    hardware: str = ""

    def is_missed(self) -> bool:
        if self.ratio is None:
            return self.most_added is not None and self.ours - self.theirs > self.most_added
        return 0 < self.reach < self.ratio

    def amount(self, value: float) -> str:
        if self.unit != "s":
            return f"{value:,.0f}"
        scale, unit = next((pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if value >= pair[0]), (1e-9, "ns"))
        return f"{value / scale:.3g} {unit}"

    def row(self) -> str:
        if self.ratio is None:
            result = f"{self.ours - self.theirs:+,.0f} {self.unit}"
            reach = "" if self.most_added is None else f"+{self.most_added:,}"
        else:
            digits = 3 if self.ratio > 0.01 else 5
            result = f"{self.ratio:.{digits}f}× ({self.low:.{digits}f} to {self.high:.{digits}f})"
            reach = f"{self.reach:g}×" if self.reach else ""
        cells = [self.what, self.peer, self.amount(self.ours), self.amount(self.theirs), result, reach]
        return "| " + " | ".join(cells) + (", missed" if self.is_missed() else "") + " |"


def table(figures: list[Figure]) -> str:
    header = ["| what | beside | cushim | the peer | result | aim |", "|---|---|---|---|---|---|"]
    return "\n".join(header + [figure.row() for figure in figures])


def save(figures: list[Figure], path: Path) -> None:
    path.write_text("".join(json.dumps(asdict(figure)) + "\n" for figure in figures))


def parse(lines: str) -> list[Figure]:
    return [Figure(**json.loads(line)) for line in lines.splitlines()]
