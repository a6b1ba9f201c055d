"""A measurement's tables and figure."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fpad_bench.report.canvas import TEXT_WIDTH, Canvas, figure_files, short
from fpad_bench.report.table_formats import table_files
from fpad_bench.report.tables import ReportTable, Score, percent
from fpad_bench.results.retrieval import BackboneScores, Contrast, LeakageMeasurement

# Okabe and Ito's colours, with shapes that tell them apart in grey too.
_SEEN: dict[str, Any] = {"color": "#D55E00", "marker": "o"}
_OTHERS: dict[str, Any] = {"color": "#0072B2", "marker": "^"}
_TEST: dict[str, Any] = {"color": "#000000", "marker": "D"}
_CONTROL: dict[str, Any] = {"color": "#808080", "marker": "s", "mfc": "white"}
_SCORE = (
    "Each item ranks the items of all other source videos by cosine. A class's score is the mean "
    "average precision (AP, in %) with which its items find their own class."
)
_FALSE_ALARMS = (
    " False alarms are the share of intervals (in %) that leave out 0 when the seen classes are "
    "drawn at random."
)


def presented(measurement: LeakageMeasurement) -> dict[str, bytes]:
    """Always the same files, so that none of an earlier measurement is left over."""
    files = figure_files("leakage", partial(draw, measurement), {})
    for table in (score_table, extra_gain_table, class_table):
        files |= table_files(table(measurement))
    return files


def size_of(measurement: LeakageMeasurement) -> str:
    return (
        f"{sum(measurement.items.values()):,} items of {len(measurement.items):,} classes, from "
        f"{measurement.sources:,} source videos"
    )


def score_table(measurement: LeakageMeasurement) -> ReportTable:
    groups = {f"all {len(measurement.items)} classes": list(measurement.items)}
    tested = _tested(measurement)
    for one in tested:
        seen, others = _groups(one)
        rest = "others" if len(tested) == 1 else f"not seen by {one.name}"
        groups |= {f"{len(seen)} seen by {one.name}": seen, f"{len(others)} {rest}": others}
    rows = [
        {"backbone": one.name}
        | {heading: Score(one.mean_ap(own)) for heading, own in groups.items() if own}
        | {"pretrained on": ", ".join(one.pretrained_on) or "nothing"}
        for one in measurement.backbones
    ]
    title = f"{measurement.title}: one-shot retrieval mAP"
    return ReportTable("scores", title, f"{size_of(measurement)}. {_SCORE}", rows)


def extra_gain_table(measurement: LeakageMeasurement) -> ReportTable:
    has_several = len(_tested(measurement)) > 1
    rows: list[dict[str, Any]] = [
        {"backbone": one.first, "minus": one.second}
        | ({"classes seen by": one.seen_by} if has_several else {})
        | {"classes": f"{len(one.seen)} seen, {len(one.others)} others", "extra gain": one.extra}
        | {"finding": f"control: {one.finding}" if one.is_control else one.finding}
        | ({} if one.false_alarms is None else {"false alarms": Score(one.false_alarms)})
        for one in measurement.contrasts
    ]
    return ReportTable(
        "extra_gain",
        f"{measurement.title}: the extra gain on seen classes",
        "The first backbone's mean gain in retrieval AP on the seen classes, minus its gain on the "
        "others, in points, with a 95% interval. A control compares two backbones on classes that "
        "only a third is known to have seen, so it should show no difference."
        + (_FALSE_ALARMS if any("false alarms" in row for row in rows) else ""),
        rows or [{"finding": measurement.summary}],
    )


def class_table(measurement: LeakageMeasurement) -> ReportTable:
    seen = {one.name: set(one.seen or ()) for one in measurement.backbones}
    rows = [
        {"class": name, "items": count}
        | {"seen by": ", ".join(backbone for backbone, own in seen.items() if name in own)}
        | {f"AP of {one.name}": Score(one.ap[name]) for one in measurement.backbones}
        for name, count in measurement.items.items()
    ]
    return ReportTable("classes", f"{measurement.title}: each class's score", _SCORE, rows)


def draw(measurement: LeakageMeasurement, canvas: Canvas) -> None:
    """For each backbone with an estimate, a row of two panels: the scores and the extra gains."""
    estimated = [one for one in measurement.contrasts if one.extra]
    rows = [
        (backbone, own)
        for backbone in measurement.backbones
        if (own := [one for one in estimated if one.seen_by == backbone.name])
    ]
    if not rows:
        every = {"all classes": (list(measurement.items), _OTHERS)}
        canvas.set_figheight(0.9 + 0.3 * len(measurement.backbones))
        _draw_scores(canvas.subplots(), measurement, every)
        return
    heights = [0.75 + max(0.36 * len(measurement.backbones), 0.24 * len(own)) for _, own in rows]
    canvas.set_size_inches(TEXT_WIDTH, sum(heights))
    panels = canvas.subplots(len(rows), 2, squeeze=False, height_ratios=heights)
    for (backbone, own), (left, right) in zip(rows, panels, strict=True):
        seen, others = _groups(backbone)
        groups = {
            f"{len(seen)} classes seen by {short(backbone.name)}": (seen, _SEEN),
            f"{len(others)} others": (others, _OTHERS),
        }
        _draw_scores(left, measurement, groups)
        _draw_extra_gains(right, own)


def _draw_scores(
    axes: Axes, measurement: LeakageMeasurement, groups: dict[str, tuple[list[str], dict[str, Any]]]
) -> None:
    for place, one in enumerate(measurement.backbones):
        scores = [one.mean_ap(classes) for classes, _ in groups.values()]
        axes.plot(100 * np.array(scores), [place] * len(scores), color="#B0B0B0", lw=2)
        for at, (score, (_, style)) in enumerate(zip(scores, groups.values(), strict=True)):
            axes.plot(100 * score, place, ms=5.5, **style)
            is_left = at != np.argmax(scores)
            axes.annotate(
                percent(score),
                (100 * score, place),
                (-6 if is_left else 6, 0),
                textcoords="offset points",
                ha="right" if is_left else "left",
                va="center_baseline",
                color=style["color"],
                size=8,
            )
    axes.margins(x=0.25)
    _label_rows(axes, [short(one.name) for one in measurement.backbones])
    axes.set_xlabel("one-shot retrieval mAP (%)")
    _legend_above(axes, {name: style for name, (_, style) in groups.items()})


def _draw_extra_gains(axes: Axes, contrasts: list[Contrast]) -> None:
    for place, one in enumerate(contrasts):
        if extra := one.extra:
            style, half = _CONTROL if one.is_control else _TEST, extra.high - extra.value
            axes.errorbar(100 * extra.value, place, xerr=100 * half, capsize=2, **style)
    axes.axvline(0, color="black", lw=0.8, zorder=1)
    _label_rows(axes, [f"{short(one.first)} − {short(one.second)}" for one in contrasts])
    axes.set_xlabel("extra gain (points, 95% interval)")
    kinds = {"only the first saw them": _TEST}
    if any(one.is_control for one in contrasts):
        kinds["control"] = _CONTROL
    _legend_above(axes, kinds)


def _label_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")


def _legend_above(axes: Axes, styles: dict[str, dict[str, Any]]) -> None:
    handles = [Line2D([], [], ls="", **style) for style in styles.values()]
    tight: dict[str, Any] = {"handletextpad": 0, "columnspacing": 0.8, "borderaxespad": 0}
    axes.legend(
        handles,
        styles,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
        frameon=False,
        **tight,
    )


def _tested(measurement: LeakageMeasurement) -> list[BackboneScores]:
    names = {one.seen_by for one in measurement.contrasts}
    return [one for one in measurement.backbones if one.name in names]


def _groups(backbone: BackboneScores) -> tuple[list[str], list[str]]:
    seen = backbone.seen or []
    return seen, sorted(backbone.ap.keys() - set(seen))
