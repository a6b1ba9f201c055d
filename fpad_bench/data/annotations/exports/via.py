"""The VGG Image Annotator: its two CSV exports, and its project file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from fpad_bench.data import json_input
from fpad_bench.data.annotations.exports.export import Export, Span, base_name, export_of
from fpad_bench.data.dialect import Dialect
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
    spans = []
    for line, row in sheet.records():
        place, files = f"{sheet.path}, line {line:,}", row[words["filelist"]]
        if "temporalcoordinates" in words:
            times = _decoded(place, row[words["temporalcoordinates"]] or "[]", list[Any])
        else:
            times = [row.get(words.get(word, ""), "") for word in pair]
        video = (_decoded(place, files, list[str]) or [""])[0] if files[:1] == "[" else files
        values = _decoded(place, row[words["metadata"]] or "{}", dict[str, Any])
        facts = {"subset": row[words["subset"]]} if "subset" in words else {}
        if len(times) == 2:
            for named in _named(values, attributes):
                spans.append(Span(line, base_name(video), times[0], times[1], named, facts))
    return export_of(sheet.path, spans, dialect, "seconds")


def from_project(path: Path, content: dict[str, Any], dialect: Dialect) -> Export | None:
    if not {"attribute", "file", "metadata"} <= content.keys():
        return None
    project, spans = json_input.convert(path, content, _Project), []
    for number, each in enumerate(project.metadata.values(), 1):
        view = project.view.get(str(each.vid))
        file = project.file.get(str(view.fid_list[0] if view and view.fid_list else each.vid))
        if len(each.z) == 2:
            video = base_name(file.fname) if file else ""
            for named in _named(each.av, project.attribute):
                spans.append(Span(number, video, each.z[0], each.z[1], named))
    return export_of(path, spans, dialect, "seconds", "entry")


def _decoded(place: Any, text: str, shape: Any) -> Any:
    return json_input.convert(place, json_input.parse(place, text), shape)


def _named(values: dict[str, Any], attributes: _Attributes) -> Iterator[dict[str, str]]:
    """Each attribute's value, or each ticked option, by name where the file has their ids."""
    for key, value in values.items():
        found = attributes.get(key, key)
        attribute = _Attribute(found) if isinstance(found, str) else found
        ids = str(value).split(",")
        ticked = all(one in attribute.options for one in ids)
        for name in [attribute.options[one] for one in ids] if ticked else [str(value)]:
            # The default time line is where a segment lies until it is given a class.
            if name.lower() not in _UNSET:
                yield {attribute.aname: name}
