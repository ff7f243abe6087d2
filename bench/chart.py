"""usage: chart.py CHART.svg FIGURES.jsonl... Draw the timed figures that have an aim.

If several files hold the same figure, the first file's is drawn.
"""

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
        assert figure.ratio
        colour = "#c0392b" if figure.is_missed() else "#1f6f50"
        axes.plot([figure.ratio.low, figure.ratio.high], [row, row], color=colour, linewidth=2)
        axes.plot(figure.ratio.median, row, "o", color=colour, markersize=4)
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
    by_name: dict[tuple[str, str], Figure] = {}
    for name in sys.argv[2:]:
        for figure in parse(Path(name).read_text()):
            by_name.setdefault((figure.what, figure.peer), figure)
    draw([figure for figure in by_name.values() if figure.has_a_ratio_to_reach()], Path(sys.argv[1]))
