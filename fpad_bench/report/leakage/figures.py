"""The figures of the leakage tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fpad_bench.overlap.relations import RELATIONS
from fpad_bench.report.boards.metric import POOLED, Metric
from fpad_bench.report.canvas import TEXT_WIDTH, Canvas, short
from fpad_bench.report.grouping import grouped
from fpad_bench.report.leakage.gains import NEITHER, ONLY_FIRST
from fpad_bench.report.leakage.paired import SEEN, SEEN_LATER
from fpad_bench.report.paper.figures import by, deviations, percents
from fpad_bench.report.tables import Rows
from fpad_bench.report.timeline import DETECTED, WRONG
from fpad_bench.report.words import shots_name

_MOST_PANEL_ROWS = 4
_MOST_PAIRS = 12
_SHARES = {"pretraining": "that overlap the pretraining", "base": "related to a base class"}
_KINDS: dict[str, dict[str, Any]] = {
    ONLY_FIRST: {"color": WRONG, "marker": "o"},
    NEITHER: {"color": DETECTED, "marker": "^"},
}


def _panels(
    rows: Rows, canvas: Canvas, score: str, knows_pretraining: bool
) -> Iterator[tuple[Rows, str, Axes]]:
    """For each number of shots, one for the pretraining classes, if known, and one for the base."""
    sides = ("pretraining", "base") if knows_pretraining else ("base",)
    groups = sorted(by(rows, "shots").items())[:_MOST_PANEL_ROWS]
    width = TEXT_WIDTH if knows_pretraining else canvas.get_figwidth()
    canvas.set_size_inches(width, 0.2 + 1.8 * len(groups))
    grid = canvas.subplots(len(groups), len(sides), squeeze=False, sharey=True)
    for (shots, own), line in zip(groups, grid, strict=True):
        line[0].set_ylabel(f"{shots_name(shots)}\n{score} (%)")
        yield from ((own, side, axes) for side, axes in zip(sides, line, strict=True))


def class_ap(rows: Rows, canvas: Canvas) -> None:
    methods = list(by(rows, "method"))
    width = 0.8 / len(methods)
    is_known = any(row["to pretraining"] != "unknown" for row in rows)
    for own, side, axes in _panels(rows, canvas, "pooled AP@0.5", is_known):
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
    canvas.method_legend(methods)


def against_overlap(rows: Rows, canvas: Canvas) -> None:
    """A row whose pretraining is unknown has no share, so it gets no mark in that panel."""
    is_known = any(row["overlap pretraining"] for row in rows)
    for own, side, axes in _panels(rows, canvas, POOLED.heading, is_known):
        known = [row for row in own if row[f"overlap {side}"]]
        for method, points in by(known, "method").items():
            places = percents(points, f"overlap {side}"), percents(points, POOLED.column)
            axes.plot(*places, ls="", alpha=0.7, **canvas.style(method))
        axes.set(xlabel=f"novel classes {_SHARES[side]} (%)", xlim=(-5, 105))
    axes.set_ylim(bottom=0)
    canvas.method_legend(by(rows, "method"))


def against_share_seen(metric: Metric, rows: Rows, canvas: Canvas) -> None:
    """A panel for each network, split and number of shots."""
    groups = grouped(rows, lambda row: (row["network"], row["split"], row["shots"]))
    panels = list(groups.items())[:_MOST_PANEL_ROWS]
    canvas.set_figheight(0.3 + 1.9 * len(panels))
    grid = canvas.subplots(len(panels), squeeze=False)[:, 0]
    for ((network, split, shots), own), axes in zip(panels, grid, strict=True):
        share = SEEN if SEEN in own[0] else SEEN_LATER
        for method, points in by(own, "method").items():
            places = percents(points, share), percents(points, metric.column)
            errors = deviations(points, metric.column)
            axes.errorbar(*places, errors, capsize=2, elinewidth=0.8, **canvas.style(method))
        axes.set(xlabel=f"{share} (%)", xticks=range(0, 101, 25))
        axes.set(ylabel=f"{metric.heading} (%)", ylim=(0, 1.05 * axes.get_ylim()[1]))
        if len(panels) > 1:
            axes.set_title(f"{short(network)}, {short(split)}, {shots_name(shots)}")
    canvas.method_legend(by(rows, "method"))


def class_gains(rows: Rows, canvas: Canvas) -> None:
    pairs = list(grouped(rows, _pair_name).items())[:_MOST_PAIRS]
    canvas.set_figheight(0.55 + 0.6 * len(pairs))
    axes = canvas.subplots()
    for place, (_, own) in enumerate(pairs):
        for kind, points in by(own, "kind").items():
            gains, middle = percents(points, "gain"), place + (-0.2 if kind == ONLY_FIRST else 0.2)
            scattered = middle + 0.1 * np.cos(2.4 * np.arange(len(gains)))
            axes.plot(gains, scattered, ls="", ms=3, mew=0, alpha=0.8, **_KINDS[kind])
            axes.vlines(np.mean(gains), middle - 0.17, middle + 0.17, "black")
    axes.axvline(0, color="grey", lw=0.8)
    axes.set_yticks(range(len(pairs)), [name.replace(" minus", "\nminus") for name, _ in pairs])
    axes.set(xlabel="gain in AP (points)", ylim=(len(pairs) - 0.5, -0.5))
    axes.grid(False, axis="y")
    canvas.legend_below({kind: Line2D([], [], ls="", **style) for kind, style in _KINDS.items()})


def split_gap(metrics: Sequence[Metric], rows: Rows, canvas: Canvas) -> None:
    names = [f"{_method_name(row)}, {short(row['random splits minus'])}" for row in rows]
    gaps = [{one.column: row[f"gap {one.column}"] for one in metrics} for row in rows]
    _intervals(metrics, gaps, names, canvas, 0.15)


def paired_backbones(metrics: Sequence[Metric], rows: Rows, canvas: Canvas) -> None:
    names = [f"{_pair_name(row)}, {short(row['split'])}" for row in rows]
    _intervals(metrics, rows, names, canvas, 0.35)


def _method_name(row: dict[str, Any]) -> str:
    return f"{short(row['method'])}, {shots_name(row['shots'])}"


def _pair_name(row: dict[str, Any]) -> str:
    return f"{short(row['backbone'])} minus {short(row['minus'])}\n{_method_name(row)}"


def _intervals(
    metrics: Sequence[Metric], rows: Rows, names: Sequence[str], canvas: Canvas, step: float
) -> None:
    styles = {True: _KINDS[ONLY_FIRST], False: _KINDS[NEITHER]}
    canvas.set_size_inches(TEXT_WIDTH, 0.6 + step * len(rows))
    panels = canvas.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for metric, axes in zip(metrics, panels, strict=True):
        for place, row in enumerate(rows):
            found = row[metric.column]
            style, half = styles[found.significant], found.high - found.value
            axes.errorbar(100 * found.value, place, xerr=100 * half, **style)
        axes.axvline(0, color="black", lw=0.8)
        axes.set_yticks(range(len(rows)), names)
        axes.set(xlabel=f"{metric.heading},\ndifference in points", ylim=(len(rows) - 0.5, -0.5))
    words = {"95% interval leaves out 0": styles[True], "it holds 0": styles[False]}
    canvas.legend_below({text: Line2D([], [], **style) for text, style in words.items()})
