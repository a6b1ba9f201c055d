"""Figures. Each draws the rows of the table of the same name, so its numbers are on file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from fpad_bench.overlap.relations import RELATIONS
from fpad_bench.report.canvas import colours, legend, short
from fpad_bench.report.collection import METRICS, grouped
from fpad_bench.report.score_tables import ERROR_KINDS
from fpad_bench.report.tables import Score
from fpad_bench.report.timeline import CORRECT, DETECTED, WRONG

Rows = list[dict[str, Any]]
_MOST_PANEL_ROWS = 8


def _by(rows: Rows, column: str) -> dict[Any, Rows]:
    return grouped(rows, lambda row: row[column])


def _percent(rows: Rows, column: str) -> list[float]:
    return [100 * row[column].value for row in rows]


def _deviations(rows: Rows, column: str) -> list[float]:
    return [np.nan if row[column].sd is None else 100 * row[column].sd for row in rows]


def _over(row: dict[str, Any]) -> str:
    return "± sd over " * (row["pooled @0.5"].sd is not None) + row["over"]


def _panels(figure: Figure, groups: dict[Any, Rows], **options: Any) -> list[tuple[Any, Rows, Any]]:
    """A row of two panels for each group."""
    count = min(len(groups), _MOST_PANEL_ROWS)
    figure.set_figheight(1.1 + 2.6 * count)
    grid = figure.subplots(count, 2, squeeze=False, **options)
    return [(*group, pair) for group, pair in zip(groups.items(), grid, strict=False)]


def ablation(rows: Rows, figure: Figure) -> None:
    lines = {"@0.5": DETECTED, "avg": WRONG}
    for series, own, pair in _panels(figure, _by(rows, "method")):
        for metric, axes in zip(METRICS, pair, strict=True):
            for name, colour in lines.items():
                column = f"{metric} {name}"
                heights, errors = _percent(own, column), _deviations(own, column)
                axes.errorbar(range(len(own)), heights, errors, fmt="o-", color=colour, capsize=3)
            axes.set_xticks(range(len(own)), [short(str(row["value"])) for row in own])
            axes.set(title=short(series), xlabel=f"{own[0]['setting']} ({_over(own[0])})")
            axes.set(ylabel=f"{metric} mAP (%)", ylim=(0, 1.1 * axes.get_ylim()[1]))
    legend(figure, {"mAP@0.5": DETECTED, "average mAP": WRONG})


def spread(rows: Rows, figure: Figure) -> None:
    methods = list(_by(rows, "method"))

    def group(row: dict[str, Any]) -> str:
        return f"{row['splits']}, {_over(row)}"

    groups = list(grouped(rows, group))
    palette = dict(zip(groups, sns.color_palette("colorblind", len(groups)), strict=True))
    for shots, own, pair in _panels(figure, dict(sorted(_by(rows, "shots").items())), sharey="col"):
        for metric, axes in zip(METRICS, pair, strict=True):
            for method, bars in _by(own, "method").items():
                width, column = 0.8 / len(groups), f"{metric} @0.5"
                axes.bar(
                    methods.index(method) + width * (np.arange(len(bars)) - (len(bars) - 1) / 2),
                    _percent(bars, column),
                    width,
                    yerr=_deviations(bars, column),
                    color=[palette[group(row)] for row in bars],
                    error_kw={"lw": 1},
                )
            turned = {"rotation": 20, "ha": "right"} if len(methods) > 3 else {}
            axes.set_xticks(range(len(methods)), map(short, methods), **turned)
            axes.set(title=f"{shots}-shot", ylabel=f"{metric} mAP@0.5 (%)")
            axes.grid(False, axis="x")
    legend(figure, palette)


def against_tiou(rows: Rows, figure: Figure) -> None:
    palette = colours(_by(rows, "method"))
    for (metric, own), axes in zip(_by(rows, "metric").items(), figure.subplots(1, 2), strict=True):
        for row in own:
            points = [(float(t), 100 * s.value) for t, s in row.items() if isinstance(s, Score)]
            axes.plot(*zip(*points, strict=True), "o-", ms=3, color=palette[row["method"]])
        axes.set(xlabel="tIoU threshold", ylabel=f"{metric} mAP (%)", ylim=(0, None))
    legend(figure, palette)


def errors(rows: Rows, figure: Figure) -> None:
    palette = dict(zip(ERROR_KINDS, (CORRECT, "#56B4E9", WRONG, "#E69F00", "#BBBBBB"), strict=True))
    figure.set_figheight(1.7 + 0.35 * len(rows))
    kinds, missed = figure.subplots(1, 2, sharey=True, width_ratios=(3, 1))
    places, left = range(len(rows)), np.zeros(len(rows))
    for kind, colour in palette.items():
        kinds.barh(places, _percent(rows, kind), left=left, color=colour)
        left += _percent(rows, kind)
    missed.barh(places, _percent(rows, "missed"), color="#333333")
    kinds.set_yticks(places, [short(row["method"]) for row in rows])
    kinds.set(xlim=(0, 100), xlabel="share of the best detections (%)")
    missed.set(xlim=(0, 100), xlabel="instances missed (%)")
    kinds.invert_yaxis()
    for axes in (kinds, missed):
        axes.grid(False, axis="y")
    legend(figure, palette)


def class_ap(rows: Rows, figure: Figure) -> None:
    palette = colours(_by(rows, "method"))
    for shots, own, pair in _panels(figure, dict(sorted(_by(rows, "shots").items())), sharey=True):
        for side, axes in zip(("pretraining", "base"), pair, strict=True):
            groups = _by(own, f"to {side}")
            order = [relation for relation in (*RELATIONS, "unknown") if relation in groups]
            for place, relation in enumerate(order):
                for method, points in _by(groups[relation], "method").items():
                    width = 0.8 / len(palette)
                    middle = place - 0.4 + width * (list(palette).index(method) + 0.5)
                    across = middle + 0.35 * width * np.cos(2.4 * np.arange(len(points)))
                    aps = _percent(points, "pooled AP @0.5")
                    axes.plot(across, aps, "o", ms=3, mew=0, alpha=0.7, color=palette[method])
                    axes.hlines(np.mean(aps), middle - width / 2, middle + width / 2, "black")
            counts = [len(_by(groups[relation], "class")) for relation in order]
            labels = [f"{relation}\nn = {n}" for relation, n in zip(order, counts, strict=True)]
            axes.set_xticks(range(len(order)), labels)
            axes.set(xlabel=f"relation to the {side} classes", xlim=(-0.5, len(order) - 0.5))
            axes.set_title(f"{shots}-shot; a dot is a class in a split, a line the mean")
            axes.grid(False, axis="x")
        pair[0].set_ylabel("pooled AP@0.5 (%)")
    legend(figure, palette)


def against_overlap(rows: Rows, figure: Figure) -> None:
    palette = colours(_by(rows, "method"))
    for shots, own, pair in _panels(figure, dict(sorted(_by(rows, "shots").items())), sharey=True):
        for side, axes in zip(("pretraining", "base"), pair, strict=True):
            for row in own:
                unknown = side == "pretraining" and row["leakage"] == "unknown"
                point = _percent([row], f"overlap {side}"), _percent([row], "pooled @0.5")
                axes.plot(*point, "x" if unknown else "o", alpha=0.7, color=palette[row["method"]])
            axes.set(xlabel=f"novel classes that overlap the {side} classes (%)", xlim=(-5, 105))
            axes.set_title(f"{shots}-shot; a mark is a split under one backbone")
        if any(row["leakage"] == "unknown" for row in own):
            pair[0].set_title(f"{shots}-shot; × is unknown pretraining, so a lower bound")
        pair[0].set(ylabel="pooled mAP@0.5 (%)")
    pair[0].set_ylim(bottom=0)
    legend(figure, palette)


def split_gap(rows: Rows, figure: Figure) -> None:
    _intervals(
        rows, [f"{short(r['method'])}, {short(r['random splits less'])}" for r in rows], figure
    )


def paired_backbones(rows: Rows, figure: Figure) -> None:
    names = [
        f"{short(r['backbone'])} less {short(r['less'])}\n{short(r['method'])}, {short(r['split'])}"
        for r in rows
    ]
    _intervals(rows, names, figure, 0.45)


def _intervals(rows: Rows, names: Sequence[str], figure: Figure, step: float = 0.22) -> None:
    figure.set_figheight(1.7 + step * len(rows))
    for metric, axes in zip(METRICS, figure.subplots(1, 2, sharey=True), strict=True):
        for place, row in enumerate(rows):
            found = row[f"{metric} @0.5"]
            colour, half = WRONG if found.significant else DETECTED, found.high - found.value
            axes.errorbar(
                100 * found.value, place, xerr=100 * half, fmt="o", color=colour, capsize=3
            )
        axes.axvline(0, color="black", lw=1)
        axes.set_yticks(range(len(rows)), names)
        axes.set(xlabel=f"{metric} mAP@0.5,\ndifference in points", ylim=(len(rows) - 0.5, -0.5))
    legend(figure, {"95% interval leaves out 0": WRONG, "it holds 0": DETECTED})
