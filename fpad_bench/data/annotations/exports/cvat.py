"""CVAT's XML of one task. An instance is a run of frames with one label, or one attribute value."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.exports.export import Export, Span, base_name, export_of
from fpad_bench.data.dialect import Dialect

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

#: The first frame and the one after the last, of an object's tier and value.
Stretches = dict[tuple[int | None, str, str], list[tuple[int, int]]]
_MANY = 10


def from_document(path: Path, root: "Element", dialect: Dialect) -> Export:
    tasks = root.findall("meta//task")
    if len(tasks) > 1 or "step" in root.findtext("meta//frame_filter", ""):
        raise UserError(
            f"{path}: its frame numbers run through several tasks, or skip frames. Export each "
            "task alone, with a frame step of 1."
        )
    named = (root.findtext(f"meta//{name}") for name in ("source", "task/name"))
    file = path.resolve().parent.name if path.stem == "annotations" else path.stem
    video = base_name(next(filter(None, named), file))
    facts = {"subset": root.findtext("meta//subset", "").replace("default", "")}
    stretches: Stretches = defaultdict(list)
    for track, label, shape, start, end in _shapes(path, root):
        values = [(each.get("name", ""), each.text or "") for each in shape.iter("attribute")]
        for tier, value in [("label", label), *values]:
            stretches[track, tier, value].append((start, end))
    runs = [
        (start, end, tier, value)
        for (_, tier, value), found in stretches.items()
        for start, end in _joined(found)
    ]
    lengths = [end - start for start, end, tier, _ in runs if tier == "label"]
    if len(lengths) >= _MANY and lengths.count(1) > len(lengths) / 2:
        raise UserError(
            f"{path}: most shapes are on single frames, with gaps between them, so they give no "
            "start and end. Draw each action as a track, and export as CVAT for video."
        )
    spans = (
        Span(number, video, start, end, [(tier, value)], facts)
        for number, (start, end, tier, value) in enumerate(runs, 1)
    )
    declared = [each.text or "" for each in root.iterfind("meta//attribute/name")]
    return export_of(path, spans, dialect, "frames", "instance", declared)


def _shapes(path: Path, root: "Element") -> Iterator[tuple[int | None, str, "Element", int, int]]:
    """Each with its track, label and frames. CVAT saves a lone shape as a track of one frame."""

    def frame_of(element: "Element", name: str = "frame") -> int:
        if not (text := element.get(name, "")).isdecimal() or len(text) > 15:
            raise UserError(f"{path}: a <{element.tag}> has no frame number in {name!r}.")
        return int(text)

    for number, track in enumerate(root.iterfind("track")):
        shapes = sorted((each for each in track if each.tag != "attribute"), key=frame_of)
        frames = [frame_of(shape) for shape in shapes]
        frames += [last + 1 for last in frames[-1:]]
        shown = [
            (shape, start, end)
            for shape, (start, end) in zip(shapes, pairwise(frames), strict=True)
            if shape.get("outside") != "1"
        ]
        is_lone = sum(end - start for _, start, end in shown) == 1
        for shape, start, end in shown:
            yield None if is_lone else number, track.get("label", ""), shape, start, end
    lone = [(each, frame_of(image, "id")) for image in root.iterfind("image") for each in image]
    for shape, frame in [*lone, *((tag, frame_of(tag)) for tag in root.iterfind("tag"))]:
        yield None, shape.get("label", ""), shape, frame, frame + 1


def _joined(stretches: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Those that follow each other without a gap, as one."""
    runs: list[tuple[int, int]] = []
    for start, end in sorted(stretches):
        runs.append((runs.pop()[0] if runs and start <= runs[-1][1] else start, end))
    return runs
