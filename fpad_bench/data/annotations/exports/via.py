"""The VGG Image Annotator: its two CSV exports, and its project file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from fpad_bench.common.errors import UserError
from fpad_bench.data import json_input
from fpad_bench.data.annotations.exports.export import Export, Span, base_name, export_of
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.names import canonical_id
from fpad_bench.data.tables.headings import word_of
from fpad_bench.data.tables.sheet import Sheet, split_line

HEADINGS = ("file_list", "metadata")
_ATTRIBUTES = re.compile(r'"?# ATTRIBUTES? = (\{.*\})', re.IGNORECASE)
_UNSET = ("_default", "default")


class _Attribute(Struct):
    aname: str
    options: dict[str, str] = {}


_Attributes = dict[str, _Attribute | str]


class _Metadata(Struct):
    vid: str | int
    z: list[float] = []
    av: dict[str, Any] = {}


class _View(Struct):
    fid_list: list[str | int]


class _File(Struct):
    fname: str


class _Project(Struct):
    attribute: _Attributes
    file: dict[str, _File]
    metadata: dict[str, _Metadata]
    view: dict[str, _View] = {}


class _Mark(NamedTuple):
    """What was marked in the `file` with that id, which lies at `location`."""

    line: int
    file: str
    location: str
    times: list[Any]
    values: dict[str, Any]
    facts: dict[str, str]


def from_table(sheet: Sheet, dialect: Dialect) -> Export | None:
    words = {word_of(heading): heading for heading in sheet.header}
    pair = ["temporalsegmentstart", "temporalsegmentend"]
    if not (
        {"filelist", "metadata"} <= words.keys() and words.keys() & {*pair, "temporalcoordinates"}
    ):
        return None
    attributes: _Attributes = {}
    for title in sheet.titles:
        if found := _ATTRIBUTES.match(split_line(title, ",")[0] if title[:1] == '"' else title):
            attributes = _decoded(sheet.path, found[1], _Attributes)
    marks = []
    for line, row in sheet.records():
        place, files = f"{sheet.path}, line {line:,}", row[words["filelist"]]
        if "temporalcoordinates" in words:
            times = _decoded(place, row[words["temporalcoordinates"]] or "[]", list[Any])
        else:
            times = [row.get(words.get(word, ""), "") for word in pair]
        video = (_decoded(place, files, list[str]) or [""])[0] if files[:1] == "[" else files
        values = _decoded(place, row[words["metadata"]] or "{}", dict[str, Any])
        facts = {"subset": row[words["subset"]]} if "subset" in words else {}
        marks.append(_Mark(line, video, video, times, values, facts))
    return _export(sheet.path, marks, attributes, dialect, "line")


def from_project(path: Path, content: dict[str, Any], dialect: Dialect) -> Export | None:
    if not {"attribute", "file", "metadata"} <= content.keys():
        return None
    project, marks = json_input.convert(path, content, _Project), []
    for number, each in enumerate(project.metadata.values(), 1):
        view = project.view.get(str(each.vid))
        file = str(view.fid_list[0] if view and view.fid_list else each.vid)
        name = project.file[file].fname if file in project.file else ""
        marks.append(_Mark(number, file, name, each.z, each.av, {}))
    return _export(path, marks, project.attribute, dialect, "entry")


def _export(
    path: Path, marks: list[_Mark], attributes: _Attributes, dialect: Dialect, counts: str
) -> Export:
    spans, files = [], dict[str, str]()
    for line, file, location, times, values, facts in marks:
        place, video = f"{path}, {counts} {line:,}", base_name(location)
        if files.setdefault(canonical_id(video), file) != file:
            raise UserError(
                f"{place}: two different files are called {video}. A video is known by its file's "
                "name, so give each a name of its own, on disk and in VIA."
            )
        if len(times) > 2:
            raise UserError(f"{place}: has {len(times)} times, and not just a start and an end.")
        if len(times) == 2:
            spans.append(
                Span(line, video, times[0], times[1], list(_named(values, attributes)), facts)
            )
    declared = [each if isinstance(each, str) else each.aname for each in attributes.values()]
    points = len(marks) - len(spans)
    return export_of(path, spans, dialect, "seconds", counts, declared, {"point event": points})


def _decoded(place: Any, text: str, shape: Any) -> Any:
    return json_input.convert(place, json_input.parse(place, text), shape)


def _named(values: dict[str, Any], attributes: _Attributes) -> Iterator[tuple[str, str]]:
    """Each attribute's value, or each ticked option, by name where the file has their ids."""
    for key, value in values.items():
        found = attributes.get(key, key)
        attribute = _Attribute(found) if isinstance(found, str) else found
        ids = str(value).split(",")
        ticked = all(one in attribute.options for one in ids)
        for name in [attribute.options[one] for one in ids] if ticked else [str(value)]:
            # The default time line is where a segment lies until it is given a class.
            yield attribute.aname, "" if name.lower() in _UNSET else name
