"""usage: chart.py CHART.svg FIGURES.jsonl... Draw the timed figures that have an aim.

If several files hold the same figure, the first file's is drawn.
"""

import sys
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib  # type: ignore
from matplotlib.figure import Figure as Canvas  # type: ignore

from figures import Figure, parse

# A few large ratios would squeeze the many near 1 together, so each axis is logarithmic.
TICKS = [0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000]


class Panel(NamedTuple):
    label: str
    groups: Container[str]
    shown: Callable[[float], float]  # from our time over the peer's


def draw_panel(axes: Any, panel: Panel, figures: list[Figure]) -> None:
    for row, figure in enumerate(figures):
        assert figure.ratio
        median, low, high = map(panel.shown, figure.ratio)
        colour = "#c0392b" if figure.is_missed() else "#1f6f50"
        axes.plot([low, high], [row, row], color=colour, linewidth=2)
        axes.plot(median, row, "o", color=colour, markersize=4)
        axes.plot(panel.shown(figure.ratio_to_reach()), row, "|", color="#555555", markersize=9)
    axes.set_yticks(range(len(figures)), [f"{figure.what} / {figure.peer}" for figure in figures])
    axes.set_ylim(len(figures) - 0.5, -0.5)
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.axvline(1, color="#aaaaaa", linewidth=0.8, zorder=0)
    left, right = axes.get_xlim()
    ticks = [tick for tick in TICKS if left <= tick <= right]
    axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    axes.grid(axis="y", color="#eeeeee")
    axes.set_xlabel(panel.label)


def draw(figures: list[Figure], path: Path) -> None:
    gains = {"gains", "sizes"}
    panels = [
        Panel("cushim's speed over the peer's: further right is faster", gains, lambda ratio: 1 / ratio),
        Panel("cushim's time over the peer's: further left is faster", {each.group for each in figures} - gains, float),
    ]
    filled = [(panel, rows) for panel in panels if (rows := [each for each in figures if each.group in panel.groups])]
    heights = [0.24 * len(rows) for _, rows in filled]
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cushim", "font.size": 9})
    height = sum(heights) + 0.7 * len(filled) + 0.5
    canvas = Canvas(figsize=(10, height), tight_layout=True)
    canvas.suptitle("The median, the quartiles, and the aim as a tick", fontsize=9, y=1 - 0.1 / height)
    if filled:
        grid = canvas.add_gridspec(len(filled), height_ratios=heights)
        for place, (panel, rows) in enumerate(filled):
            draw_panel(canvas.add_subplot(grid[place]), panel, rows)
    canvas.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    by_name: dict[tuple[str, str], Figure] = {}
    for name in sys.argv[2:]:
        for figure in parse(Path(name).read_text()):
            by_name.setdefault((figure.what, figure.peer), figure)
    draw([figure for figure in by_name.values() if figure.ratio_to_reach()], Path(sys.argv[1]))
