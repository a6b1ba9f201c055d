"""Annotations in text: a table, a tool's export, one class's instances, or a list of videos."""

import re
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from fpad_bench.data.annotations.exports import KNOWN_HEADINGS, elan, framewise, table_export
from fpad_bench.data.annotations.instances import parse_export, parse_table
from fpad_bench.data.annotations.parsed import Parsed
from fpad_bench.data.annotations.subsets import subset_in_name
from fpad_bench.data.cards import CARDS
from fpad_bench.data.dialect import FILE_NAME, Dialect
from fpad_bench.data.names import SUBSET_ROLES, canonical_id, subset_role
from fpad_bench.data.records import Video
from fpad_bench.data.tables.header import NoTableError, parse_sheet
from fpad_bench.data.tables.headings import role_of
from fpad_bench.data.tables.sheet import Sheet, single_column

#: THUMOS14's name for the file of one class and subset.
CLASS_FILE = re.compile(r"(.+)_(?:val|test)\.txt", re.IGNORECASE)
_CLASS_AND_SUBSET = re.compile(r"(.+?)(?:_(train(?:ing)?|val(?:id|idation)?|test(?:ing)?))?", re.I)
_CLASS_FILE_COLUMNS = ["video", "start", "end"]


def parse_text(path: Path, text: str, dialect: Dialect) -> Parsed:
    elan.refuse_unclear_text(path, text)
    if export := framewise.from_text(path, text):
        parsed = parse_export(export, structs.replace(dialect, columns={}))
        return replace(parsed, has_background=True)
    if listed := _list_of_videos(path, text):
        return listed
    try:
        sheet = parse_sheet(path, text, dialect, _CLASS_FILE_COLUMNS, KNOWN_HEADINGS)
    except NoTableError:
        if export := elan.without_header(path, text, dialect):
            return parse_export(export, dialect)
        raise
    if export := table_export(sheet, dialect):
        return parse_export(export, dialect)
    thumos_name = CLASS_FILE.fullmatch(path.name)
    if sheet.header == _CLASS_FILE_COLUMNS and not thumos_name:
        if path.suffix.lower() == ".txt" and subset_role(path.stem) not in SUBSET_ROLES:
            return _class_file(sheet, dialect)
        if not text.strip():
            raise NoTableError(f"{path}: is empty.")
    parsed = parse_table(sheet, dialect, thumos_name[1] if thumos_name else None)
    parsed.one_class = bool(thumos_name) or dialect.columns.get("label") == FILE_NAME
    return parsed


def _list_of_videos(path: Path, text: str) -> Parsed | None:
    """An id a line, in a file that is named after their subset, such as train.split1.bundle."""
    subset = subset_in_name(path.stem)
    lines = [line for line in single_column(text) if line] if subset else []
    if not lines:
        return None
    names = lines[1:] if role_of(lines[0]) == "video" or lines[0].lower() == "id" else lines
    ids = dict.fromkeys(canonical_id(re.sub(r"\.(txt|csv|npy)$", "", name)) for name in names)
    return Parsed([Video(name, subset, None, ()) for name in ids], "seconds")


def _class_file(sheet: Sheet, dialect: Dialect) -> Parsed:
    """As MultiTHUMOS has them. The subset may be in the name of the file, folder or video."""
    label, named = _CLASS_AND_SUBSET.fullmatch(sheet.path.stem).groups()  # type: ignore[union-attr]
    subset = subset_role(named or sheet.path.parent.name)
    parsed = parse_table(sheet, structs.replace(dialect, columns={}), label)
    if subset in SUBSET_ROLES:
        parsed.videos = [video._replace(subset=subset) for video in parsed.videos]
    for facts in filter(None, (card.videos for card in CARDS.values())):
        parsed.videos = [
            video._replace(subset=video.subset or known).completed(facts)
            if (known := facts.subset_of(video.id))
            else video
            for video in parsed.videos
        ]
    return replace(parsed, one_class=True)
