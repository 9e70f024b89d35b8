"""Draws accuracy against speed from what `compare.py` wrote. Run it with the peers' Python, which has Matplotlib.

~/.cache/upheld/peers/bin/python bench/plot.py bench/compared.json
"""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

IMAGE = Path(__file__).parents[1] / "docs" / "images" / "accuracy-and-speed.svg"
OURS, THEIRS = "#1a6b54", "#666666"


def draw(compared: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    checkers = sorted(compared["checkers"], key=lambda checker: checker["answers_a_second"])
    rows = max(checker["rows"] for checker in checkers)
    for at, checker in enumerate(checkers):
        point, colour = (checker["answers_a_second"], checker["balanced"]), THEIRS if checker["is_peer"] else OURS
        axes.errorbar(*point, checker["margin"], fmt="s" if checker["is_peer"] else "o", color=colour, elinewidth=0.6)
        label = checker["name"].replace(", ", ",\n") + (f"\n({checker['rows']} rows)" if checker["rows"] < rows else "")
        # Above and below in turn, so that neighbours' labels do not collide.
        offset, side = ((5, 4), "bottom") if at % 2 else ((5, -4), "top")
        axes.annotate(label, point, offset, textcoords="offset points", va=side, color=colour, size=9)
    axes.axhline(50, color=THEIRS, linestyle=":", linewidth=0.8)
    axes.set_ylim(max(axes.get_ylim()[0], 0), min(axes.get_ylim()[1], 102))
    axes.set_xscale("log")
    axes.set_xlim(checkers[0]["answers_a_second"] / 1.5, checkers[-1]["answers_a_second"] * 2)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(f"Answers a second on {compared['cores']} core{'s' * (compared['cores'] > 1)}")
    axes.set_ylabel("Balanced accuracy, %")
    axes.set_title(f"{rows} answers. Bars are 95% intervals, and the dotted line is chance.", size=10, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("compared", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=IMAGE)
    arguments = parser.parse_args()
    # Text stays text, and the same figures give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "upheld"})
    draw(json.loads(arguments.compared.read_bytes())).savefig(arguments.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
