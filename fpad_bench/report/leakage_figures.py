"""The figures of the leakage tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fpad_bench.overlap.relations import RELATIONS
from fpad_bench.report.canvas import TEXT_WIDTH, Canvas, short
from fpad_bench.report.figures import by, percents
from fpad_bench.report.metric import POOLED
from fpad_bench.report.tables import Rows
from fpad_bench.report.timeline import DETECTED, WRONG

_MOST_PANEL_ROWS = 4


def _pairs_by_shots(rows: Rows, canvas: Canvas) -> list[tuple[int, Rows, Any]]:
    groups = sorted(by(rows, "shots").items())[:_MOST_PANEL_ROWS]
    canvas.set_size_inches(TEXT_WIDTH, 0.2 + 1.8 * len(groups))
    grid = canvas.subplots(len(groups), 2, squeeze=False, sharey=True)
    return [(*group, pair) for group, pair in zip(groups, grid, strict=True)]


def class_ap(rows: Rows, canvas: Canvas) -> None:
    methods = list(by(rows, "method"))
    width = 0.8 / len(methods)
    for shots, own, pair in _pairs_by_shots(rows, canvas):
        for side, axes in zip(("pretraining", "base"), pair, strict=True):
            groups = by(own, f"to {side}")
            order = [relation for relation in (*RELATIONS, "unknown") if relation in groups]
            for place, relation in enumerate(order):
                for method, points in by(groups[relation], "method").items():
                    middle = place - 0.4 + width * (methods.index(method) + 0.5)
                    across = middle + 0.35 * width * np.cos(2.4 * np.arange(len(points)))
                    aps = percents(points, "pooled AP @0.5")
                    axes.plot(across, aps, ls="", ms=2.5, mew=0, alpha=0.7, **canvas.style(method))
                    axes.hlines(np.mean(aps), middle - width / 2, middle + width / 2, "black")
            counts = [len(by(groups[relation], "class")) for relation in order]
            labels = [f"{relation}\nn = {n}" for relation, n in zip(order, counts, strict=True)]
            axes.set_xticks(range(len(order)), labels)
            axes.set(xlabel=f"relation to the {side} classes", xlim=(-0.5, len(order) - 0.5))
            axes.grid(False, axis="x")
        pair[0].set_ylabel(f"{shots}-shot pooled AP@0.5 (%)")
    canvas.method_legend(methods)


def against_overlap(rows: Rows, canvas: Canvas) -> None:
    """A row whose pretraining is unknown has no share, so it gets no mark in that panel."""
    for shots, own, pair in _pairs_by_shots(rows, canvas):
        for side, axes in zip(("pretraining", "base"), pair, strict=True):
            known = [row for row in own if row[f"overlap {side}"]]
            for method, points in by(known, "method").items():
                places = percents(points, f"overlap {side}"), percents(points, POOLED.column)
                axes.plot(*places, ls="", alpha=0.7, **canvas.style(method))
            if not known:
                axes.text(0.5, 0.5, "unknown pretraining", ha="center", transform=axes.transAxes)
            axes.set(xlabel=f"novel classes that overlap the {side} classes (%)", xlim=(-5, 105))
        pair[0].set(ylabel=f"{shots}-shot pooled mAP@0.5 (%)")
    pair[0].set_ylim(bottom=0)
    canvas.method_legend(by(rows, "method"))


def split_gap(rows: Rows, canvas: Canvas) -> None:
    names = [f"{short(row['method'])}, {short(row['random splits minus'])}" for row in rows]
    _intervals(rows, names, canvas, 0.15)


def paired_backbones(rows: Rows, canvas: Canvas) -> None:
    names = [
        f"{short(row['backbone'])} minus {short(row['minus'])}\n"
        f"{short(row['method'])}, {short(row['split'])}"
        for row in rows
    ]
    _intervals(rows, names, canvas, 0.35)


def _intervals(rows: Rows, names: Sequence[str], canvas: Canvas, step: float) -> None:
    canvas.set_size_inches(TEXT_WIDTH, 0.6 + step * len(rows))
    for kind, axes in zip(("pooled", "episode"), canvas.subplots(1, 2, sharey=True), strict=True):
        for place, row in enumerate(rows):
            found = row[f"{kind} @0.5"]
            colour, half = WRONG if found.significant else DETECTED, found.high - found.value
            axes.errorbar(100 * found.value, place, xerr=100 * half, fmt="o", color=colour)
        axes.axvline(0, color="black", lw=0.8)
        axes.set_yticks(range(len(rows)), names)
        axes.set(xlabel=f"{kind} mAP@0.5, difference in points", ylim=(len(rows) - 0.5, -0.5))
    canvas.colour_legend({"95% interval leaves out 0": WRONG, "it holds 0": DETECTED})
