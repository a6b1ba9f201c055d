"""Figures. Each draws the rows of the table of the same name, so its numbers are on file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fpad_bench.report.boards.metric import Metric
from fpad_bench.report.canvas import TEXT_WIDTH, Canvas, short
from fpad_bench.report.grouping import grouped
from fpad_bench.report.paper.tables import ERROR_KINDS
from fpad_bench.report.tables import Rows, Score
from fpad_bench.report.timeline import CORRECT, WRONG
from fpad_bench.report.words import shots_name

_MOST_PANELS = 8
_ERROR_COLOURS = (CORRECT, "#56B4E9", WRONG, "#E69F00", "#BBBBBB")


def by(rows: Rows, column: str) -> dict[Any, Rows]:
    return grouped(rows, lambda row: row[column])


def percents(rows: Rows, column: str) -> list[float]:
    """NaN, which is not drawn, where a row has no value."""
    return [100 * row[column].value if row.get(column) else np.nan for row in rows]


def deviations(rows: Rows, column: str) -> list[float]:
    sds = [row[column].sd if row.get(column) else None for row in rows]
    return [np.nan if sd is None else 100 * sd for sd in sds]


def ablation(metrics: Sequence[Metric], rows: Rows, canvas: Canvas) -> None:
    series = list(grouped(rows, lambda row: (row["method"], row["split"], row["shots"])).values())
    series, metrics = series[:_MOST_PANELS], metrics[:2]
    canvas.set_figheight(0.45 + 1.05 * len(series) * len(metrics))
    parts = canvas.subfigures(len(series), squeeze=False)[:, 0]
    for own, part in zip(series, parts, strict=True):
        first, places = own[0], range(len(own))
        panels = part.subplots(len(metrics), sharex=True, squeeze=False)[:, 0]
        for metric, axes in zip(metrics, panels, strict=True):
            heights, errors = percents(own, metric.column), deviations(own, metric.column)
            axes.errorbar(places, heights, errors, capsize=2, **canvas.style(first["method"]))
            axes.set_ylabel(f"{metric.kind}\nmAP@{metric.thresholds} (%)")
            axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
        values = [short(str(row["value"])) for row in own]
        is_long = sum(map(len, values)) > 30
        axes.set_xticks(places, values, **({"rotation": 25, "ha": "right"} if is_long else {}))
        where = f"\n{short(first['split'])}, {shots_name(first['shots'])}" if series[1:] else ""
        axes.set_xlabel(f"{short(first['setting'])} of {short(first['method'])}{where}")


def spread(metric: Metric, rows: Rows, canvas: Canvas) -> None:
    """A band for each set of splits, and a panel for each number of shots."""
    methods, splits = list(by(rows, "method")), list(by(rows, "splits"))
    by_shots = sorted(by(rows, "shots").items())[:_MOST_PANELS]
    width = canvas.get_figwidth() if len(by_shots) <= 2 else TEXT_WIDTH
    canvas.set_size_inches(width, 0.7 + len(splits) * max(0.07 * len(methods) + 0.1, 0.35))
    panels = canvas.subplots(1, len(by_shots), sharex=True, sharey=True, squeeze=False)[0]
    for (shots, own), axes in zip(by_shots, panels, strict=True):
        for method, points in by(own, "method").items():
            shift = 0.8 * ((methods.index(method) + 0.5) / len(methods) - 0.5)
            places = [splits.index(row["splits"]) + shift for row in points]
            means, errors = percents(points, metric.column), deviations(points, metric.column)
            axes.errorbar(means, places, xerr=errors, ls="", ms=3.5, **canvas.style(method))
        for band in range(0, len(splits), 2):
            axes.axhspan(band - 0.5, band + 0.5, color="#F3F3F3", zorder=0, lw=0)
        axes.grid(False, axis="y")
        axes.set_title(shots_name(shots) if shots else "")
    names = [short(name).replace("controlled_", "controlled_\n") for name in splits]
    panels[0].set_yticks(range(len(splits)), names)
    panels[0].set(ylim=(len(splits) - 0.5, -0.5), xlim=(0, None))
    for axes in panels:
        axes.set_xlabel(metric.heading.replace(" ", "\n" if by_shots[1:] else " ") + " (%)")
    canvas.method_legend(methods)


def against_tiou(rows: Rows, canvas: Canvas) -> None:
    """Of the table's first metric."""
    kind, axes = rows[0]["metric"], canvas.subplots()
    for row in by(rows, "metric")[kind]:
        points = [(float(t), 100 * s.value) for t, s in row.items() if isinstance(s, Score)]
        if points:
            axes.plot(*zip(*points, strict=True), ms=3.5, **canvas.style(row["method"]))
    axes.set(xlabel="tIoU threshold", ylabel=f"{kind} mAP (%)", ylim=(0, None))
    canvas.method_legend(by(rows, "method"))


def errors(rows: Rows, canvas: Canvas) -> None:
    colours = dict(zip(ERROR_KINDS, _ERROR_COLOURS, strict=True))
    canvas.set_figheight(0.55 + 0.2 * len(rows))
    kinds, missed = canvas.subplots(1, 2, sharey=True, width_ratios=(2.6, 1))
    places, left = range(len(rows)), np.zeros(len(rows))
    for kind, colour in colours.items():
        kinds.barh(places, percents(rows, kind), left=left, color=colour, lw=0.4)
        left += percents(rows, kind)
    missed.barh(places, percents(rows, "missed"), color="#333333", lw=0)
    kinds.set_yticks(places, [short(row["method"]) for row in rows])
    kinds.set(xlim=(0, 100), xlabel="best detections (%)")
    missed.set(xlim=(0, 100), xlabel="missed (%)")
    kinds.invert_yaxis()
    for axes in (kinds, missed):
        axes.grid(False, axis="y")
    canvas.colour_legend(colours)
