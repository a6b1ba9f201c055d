"""Rows of segments along a time axis, for truth and detections alike."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fpad_bench.common.files import atomic_path

if TYPE_CHECKING:
    from fpad_bench.search.detect import Found

TRUTH, CORRECT, WRONG, DETECTED = "#333333", "#009E73", "#D55E00", "#0072B2"
_WEAK = "#B4C3CD"
_ROW_HEIGHT = 0.7
_NARROWEST_CAPTIONED = 0.03


class Bar(NamedTuple):
    start: float
    end: float
    colour: str = DETECTED
    caption: str = ""


def draw_timeline(axes: Axes, rows: Sequence[tuple[str, Sequence[Bar]]], duration: float) -> None:
    """Draw named rows from the top down. Bars that overlap share their row's height."""
    for row, (_, bars) in enumerate(rows):
        lanes = _lanes(bars)
        height = _ROW_HEIGHT / (max(lanes, default=0) + 1)
        for bar, lane in zip(bars, lanes, strict=True):
            middle = row - _ROW_HEIGHT / 2 + (lane + 0.5) * height
            length = bar.end - bar.start
            is_wide = length >= _NARROWEST_CAPTIONED * duration
            # The edge parts neighbours, or keeps a short event visible in a long video.
            edge = "white" if is_wide else bar.colour
            axes.barh(middle, length, 0.92 * height, bar.start, color=bar.colour, ec=edge, lw=0.5)
            if bar.caption and is_wide:
                axes.text(
                    bar.start + length / 2,
                    middle,
                    bar.caption,
                    ha="center",
                    va="center",
                    color="black" if bar.colour == _WEAK else "white",
                    fontsize=7,
                    parse_math=False,
                )
    axes.set_yticks(range(len(rows)), [name for name, _ in rows], parse_math=False)
    axes.set(xlim=(0, duration), ylim=(len(rows) - 0.5, -0.5), xlabel="seconds")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.grid(axis="x", color="#DDDDDD")
    axes.set_axisbelow(True)


def save_timeline(found: "Found", path: str | Path) -> None:
    """Save a picture of what `detect` found, with a row for each class.

    Args:
        found: What `detect` returned.
        path: The file to write. Its suffix, such as `.png` or `.pdf`, decides the format.
    """
    rows: dict[str, list[Bar]] = {label: [] for label in found.examples}
    for segments, colour in ((found.segments, DETECTED), (found.weaker, _WEAK)):
        for one in segments:
            rows[one.label].append(Bar(one.start, one.end, colour, f"{one.score:.2f}"))
    figure = Figure(figsize=(10, 1.1 + 0.4 * len(rows)), layout="constrained")
    axes = figure.subplots()
    draw_timeline(axes, list(rows.items()), found.duration)
    title = f"{Path(found.video).name}: {found.method} scores, pale under the threshold"
    if found.synthetic:
        title += " (synthetic training)"
    axes.set_title(title, loc="left", parse_math=False)
    with atomic_path(Path(path).expanduser()) as scratch:
        figure.savefig(scratch, dpi=150)


def _lanes(bars: Sequence[Bar]) -> list[int]:
    """Each bar takes the first lane that is free for it, so earlier bars lie on top."""
    lanes: list[int] = []
    for bar in bars:
        taken = {
            lane
            for other, lane in zip(bars, lanes, strict=False)
            if other.start < bar.end and bar.start < other.end
        }
        lanes.append(min(set(range(len(taken) + 1)) - taken))
    return lanes
