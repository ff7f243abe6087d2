"""usage: chart.py CHART.svg FIGURES.jsonl... Draw the timed figures that have an aim."""

import sys
from pathlib import Path

import matplotlib  # type: ignore
from matplotlib.figure import Figure as Canvas  # type: ignore

from figures import Figure, parse


def draw(figures: list[Figure], path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cushim", "font.size": 9})
    canvas = Canvas(figsize=(9, 0.26 * len(figures) + 1.2), tight_layout=True)
    axes = canvas.subplots()
    for row, figure in enumerate(figures):
        colour = "#c0392b" if figure.is_missed() else "#1f6f50"
        axes.plot([figure.low, figure.high], [row, row], color=colour, linewidth=2)
        axes.plot(figure.ratio, row, "o", color=colour, markersize=4)
        axes.plot(figure.reach, row, "|", color="#555555", markersize=9)
    axes.set_yticks(range(len(figures)), [f"{figure.what} / {figure.peer}" for figure in figures])
    axes.set_ylim(len(figures) - 0.5, -0.5)
    # A few large ratios would otherwise squeeze the many near 1 together.
    axes.set_xscale("log")
    axes.minorticks_off()
    ticks = [0.7, 1, 1.5, 2, 3, 5, 12, 30, 60]
    axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    axes.axvline(1, color="#aaaaaa", linewidth=0.8, zorder=0)
    axes.grid(axis="y", color="#eeeeee")
    axes.set_xlabel("cushim's time over the peer's: median, quartiles, and the aim as a tick")
    canvas.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    every_figure = [figure for name in sys.argv[2:] for figure in parse(Path(name).read_text())]
    draw([figure for figure in every_figure if figure.ratio and figure.reach], Path(sys.argv[1]))
