"""Draws bandwidth against size from the benchmark's JSON: plot.py BENCH.json FOLDER.

It writes FUNCTOR.png for each functor, with a column for each variant. It needs Matplotlib.
"""

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

COLOURS = {"mvreduce": "#c0392b", "cuBLAS": "#2471a3", "CUB": "#1e8449", "OpenBLAS": "#2471a3"}

Line = dict[str, Any]


def draw(axes: Any, lines: list[Line], style: str) -> None:
    lines = sorted(lines, key=lambda line: line["bytes"])

    def curve(times: list[float | None], style: str, **options: Any) -> None:
        sizes = (line["bytes"] for line in lines)
        points = [(size, size / us / 1e3) for size, us in zip(sizes, times, strict=True) if us]
        if points:
            axes.semilogx(*zip(*points, strict=True), style, markersize=3, linewidth=1, **options)

    curve([line["floor_us"] for line in lines], "--", color="grey", label="floor")
    for name, colour in reversed(COLOURS.items()):
        times = [(line if name == "mvreduce" else line["peers"].get(name, {})) for line in lines]
        curve([timing.get("us") for timing in times], style, color=colour, label=name)


def main(source: Path, folder: Path) -> None:
    report = json.loads(source.read_text("utf-8-sig"))
    for functor in dict.fromkeys(line["functor"] for line in report["lines"]):
        lines = [line for line in report["lines"] if line["functor"] == functor]
        variants = list(dict.fromkeys(line["variant"] for line in lines))
        figure = Figure(figsize=(3 * len(variants) + 0.5, 5.5), layout="constrained")
        grid = figure.subplots(2, len(variants), sharex=True, sharey=True, squeeze=False)
        for (single, batched), variant in zip(grid.T, variants, strict=True):
            own = [line for line in lines if line["variant"] == variant]
            draw(single, [line for line in own if line["count"] == 1], "o-")
            draw(batched, [line for line in own if line["count"] > 1], "o")
            single.set_title(f"{functor}_{variant}")
            batched.set_xlabel("bytes a call")
        grid[0, 0].set_ylabel("GB/s, one vector")
        grid[1, 0].set_ylabel("GB/s, batches")
        grid[0, 0].set_xlim(left=1e4)
        grid[0, 0].legend(frameon=False)
        figure.suptitle(report["machine"])
        figure.savefig(folder / f"{functor}.png", dpi=90)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
