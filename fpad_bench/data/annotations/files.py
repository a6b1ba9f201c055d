"""Hands each file of a folder to its reader, or says why it is skipped."""

import re
from pathlib import Path
from typing import NamedTuple

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text
from fpad_bench.data.annotations.exports import xml_export
from fpad_bench.data.annotations.instances import parse_export
from fpad_bench.data.annotations.json_files import parse_json
from fpad_bench.data.annotations.parsed import Parsed
from fpad_bench.data.annotations.text_files import CLASS_FILE, parse_text
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.json_input import MAX_TEXT_BYTES, is_json
from fpad_bench.data.tables.header import NoTableError
from fpad_bench.data.tables.sheet import WORKBOOK_SUFFIXES, refuse_workbook

_XML_SUFFIXES = (".eaf", ".xml")
_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".txt", ".list", ".bundle", *_XML_SUFFIXES)
# These may hold annotations, so they are refused unless their export lies next to them.
_TO_EXPORT = (*WORKBOOK_SUFFIXES, ".boris")
_README = re.compile(r"readme|licen[cs]e", re.IGNORECASE)
_LIST = re.compile(r"class(?!room)|categor|action_name|missing|mapping", re.IGNORECASE)
# What EPIC-Kitchens and Charades ship with their annotations.
_OTHER_TASKS = re.compile(
    r"(UDA|retrieval)_annotations|test_submission_|Extension_Participants"
    r"|EPIC_.*(_timestamps|_tail_|_participant_ids|_many_shot_)"
)
_TWO_TIMES = re.compile(r"(^|[\s,;])\d[\d.:]*([\s,;]+|-)\d[\d.:]*($|[\s,;])")
_A_LIST = "a list, such as of classes"
NOT_READ = "not a format that is read"


class Folder(NamedTuple):
    """`skipped` gives the reason for each file that is not `parsed`."""

    parsed: dict[Path, Parsed]
    skipped: dict[Path, str]


def annotation_files(folder: Path) -> list[Path]:
    """The files that may hold annotations, as far as their names tell."""
    return [path for path, reason in _listed(folder).items() if not reason]


def parse_files(path: Path, dialect: Dialect) -> Folder:
    """One file, or those of a folder."""
    if not path.is_dir():
        return Folder({path: _parse(path, dialect)}, {})
    listed = _listed(path)
    if all(listed.values()):
        raise UserError(f"{path}: holds no annotation file ({', '.join(_SUFFIXES)}).")
    given = Path(dialect.class_names).resolve() if isinstance(dialect.class_names, str) else None
    parsed, skipped = dict[Path, Parsed](), dict[Path, str]()
    for file, reason in listed.items():
        if reason or file.resolve() == given:
            skipped[file] = reason or _A_LIST
        elif file.suffix.lower() == ".eaf" and _is_exported(file, parsed):
            skipped[file] = "read from its export"
        elif found := _unless_a_list(file, dialect):
            parsed[file] = found
        else:
            skipped[file] = _A_LIST
    # Classify.txt is a class among other class files; alone, it is a list with two numbers a row.
    homes = {f.parent for f, each in parsed.items() if each.one_class and not _is_named_as_list(f)}
    for file in [f for f, each in parsed.items() if each.one_class and f.parent not in homes]:
        del parsed[file]
        skipped[file] = _A_LIST
    return Folder(parsed, skipped)


def _listed(folder: Path) -> dict[Path, str | None]:
    """Every file, with the reason to skip it if its name gives one. ELAN's own files come last."""
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    files.sort(key=lambda path: path.suffix.lower() == ".eaf")
    exported = {path.stem for path in files if path.suffix.lower() in _SUFFIXES}

    def reason(path: Path) -> str | None:
        parts, suffix = path.relative_to(folder).parts, path.suffix.lower()
        if any(part.startswith((".", "~$", "__MACOSX")) for part in parts):
            return "hidden, or left by another program"
        if any(map(_OTHER_TASKS.match, parts)):
            return "for another task"
        if _README.search(path.name):
            return "a read-me or licence"
        if suffix in _TO_EXPORT:
            return "read from its export" if path.stem in exported else None
        return None if suffix in _SUFFIXES else NOT_READ

    return {path: reason(path) for path in files}


def _is_exported(document: Path, parsed: dict[Path, Parsed]) -> bool:
    """ELAN's text export names a video after the .eaf file, which names it after the media."""
    texts = (each for file, each in parsed.items() if file.suffix.lower() != ".eaf")
    exports = (each for each in texts if each.tier)
    return any(video.id == document.stem for each in exports for video in each.videos)


def _unless_a_list(path: Path, dialect: Dialect) -> Parsed | None:
    """Its name is not enough, for class_3b.txt may well be a video's annotations."""
    may_be_list = _LIST.search(path.name) and not _holds_times(path)
    try:
        parsed = _parse(path, dialect)
    except UserError as error:
        if may_be_list and (isinstance(error, NoTableError) or _is_named_as_list(path)):
            return None
        raise
    # A list of missing test videos, say, gives no video a subset.
    return None if may_be_list and _is_named_as_list(path) and not parsed.instances else parsed


def _parse(path: Path, dialect: Dialect) -> Parsed:
    refuse_workbook(path)
    text = read_text(path, MAX_TEXT_BYTES)
    if path.suffix.lower() in _XML_SUFFIXES:
        return parse_export(xml_export(path, text, dialect), dialect)
    return (parse_json if is_json(path, text) else parse_text)(path, text, dialect)


def _is_named_as_list(path: Path) -> bool:
    is_text = path.suffix.lower() == ".txt" and not CLASS_FILE.fullmatch(path.name)
    return is_text and bool(_LIST.search(path.name))


def _holds_times(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line for line in file.read(10_000).splitlines() if line.strip()]
    return 2 * sum(bool(_TWO_TIMES.search(line)) for line in lines) >= max(len(lines), 1)
