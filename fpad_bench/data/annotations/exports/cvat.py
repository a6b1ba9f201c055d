"""CVAT's XML of one task: each track, and each run of frames with one tag, is an instance."""

from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.exports.export import Export, Span, base_name, export_of
from fpad_bench.data.dialect import PLAIN

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def from_document(path: Path, root: "Element") -> Export:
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

    def frame_of(element: "Element", name: str) -> int:
        if not (text := element.get(name, "")).isdecimal() or len(text) > 15:
            raise UserError(f"{path}: a <{element.tag}> has no frame number in {name!r}.")
        return int(text)

    runs: list[tuple[str, int, int]] = []
    for track in root.iter("track"):
        shapes = sorted((frame_of(shape, "frame"), shape.get("outside") == "1") for shape in track)
        start = None
        for frame, outside in [*shapes, *((last + 1, True) for last, _ in shapes[-1:])]:
            if outside and start is not None:
                runs.append((track.get("label", ""), start, frame))
            start = None if outside else frame if start is None else start
    tagged = defaultdict(set)
    for image in root.iter("image"):
        for tag in image.iter("tag"):
            tagged[tag.get("label", "")].add(frame_of(image, "id"))
    for tag in root.iterfind("tag"):
        tagged[tag.get("label", "")].add(frame_of(tag, "frame"))
    for label, frames in tagged.items():
        for _, run in groupby(enumerate(sorted(frames)), lambda pair: pair[1] - pair[0]):
            numbers = [frame for _, frame in run]
            runs.append((label, numbers[0], numbers[-1] + 1))
    spans = (
        Span(number, video, start, end, {"label": label}, facts)
        for number, (label, start, end) in enumerate(runs, 1)
    )
    return export_of(path, spans, PLAIN, "frames", "instance")
