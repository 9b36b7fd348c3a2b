"""Draws the ratios that `python -m benchmarks kernels --json FILE` wrote. It needs Matplotlib."""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import matplotlib.pyplot as plt

from benchmarks.ratios import Row

_STYLES = [{"color": "#1f5fa8", "marker": "o"}, {"color": "#d9822b", "marker": "x"}]
_TICKS = [0.5, 0.8, 1, 1.25, 2]
_HIGHEST = 3  # a ratio beyond it is drawn there, with its value


def draw(axes: Any, title: str, tables: list[dict[str, Any]]) -> None:
    """Each program's ratio and spread, in the order of the first table's."""
    rows = [[Row(**row) for row in table["rows"]] for table in tables]
    names = [row.name for row in sorted(rows[0], key=lambda row: row.ratio)]
    for table, each, style in zip(tables, rows, _STYLES, strict=False):
        shown = [row for row in each if row.name in names]
        places, ratios = [names.index(row.name) for row in shown], [row.ratio for row in shown]
        label = f"{table['ours']}: {geometric_mean(ratios):.3f}"
        heights = [min(ratio, _HIGHEST) for ratio in ratios]
        axes.plot(places, heights, linestyle="", markersize=5, label=label, **style)
        for place, row in zip(places, shown, strict=True):
            if row.ratio > _HIGHEST:
                axes.text(place + 0.7, _HIGHEST, f"{row.ratio:.0f}", va="center", fontsize=8)
            else:
                axes.vlines(place, *row.spread, color=style["color"])
    axes.axhline(1, color="grey", linewidth=0.8, zorder=0)
    axes.set(yscale="log", title=title)
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
    axes.margins(x=0.6 / len(names))
    axes.legend(loc="upper left", title="Geometric mean", title_fontsize=8, fontsize=8)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plot", description=__doc__)
    parser.add_argument("picture", type=Path, help="such as ratios.png")
    wanted = "a title, a file of results, and perhaps a second one for the same programs"
    parser.add_argument("--panel", nargs="+", action="append", required=True, help=wanted)
    arguments = parser.parse_args()
    results = {
        title: [json.loads(Path(file).read_text())[0] for file in files]
        for title, *files in arguments.panel
    }
    widths = [len(tables[0]["rows"]) + 8 for tables in results.values()]
    figure, [panels] = plt.subplots(
        ncols=len(results), figsize=(12, 5), width_ratios=widths, sharey=True, squeeze=False
    )
    for axes, (title, tables) in zip(panels, results.items(), strict=True):
        draw(axes, title, tables)
    panels[0].set_yticks(_TICKS, map(str, _TICKS))
    panels[0].minorticks_off()
    panels[0].set_ylabel("Time in kernels over CUDA's")
    figure.savefig(arguments.picture, dpi=110, bbox_inches="tight")


if __name__ == "__main__":
    main()
