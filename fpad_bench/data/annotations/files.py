"""Finds the annotation files of a folder, and hands each to its reader."""

import re
from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text
from fpad_bench.common.progress import note
from fpad_bench.data.annotations.exports import xml_export
from fpad_bench.data.annotations.json_files import parse_json
from fpad_bench.data.annotations.parsed import Parsed
from fpad_bench.data.annotations.table_files import CLASS_FILE, parse_delimited, parse_export
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.json_input import MAX_TEXT_BYTES, is_json
from fpad_bench.data.tables.header import NoTableError
from fpad_bench.data.tables.sheet import WORKBOOK_SUFFIXES, refuse_workbook

_SUFFIXES = (".json", ".csv", ".tsv", ".txt")
_XML_SUFFIXES = (".eaf", ".xml")
_README = re.compile(r"readme|licen[cs]e", re.IGNORECASE)
_COMPANION = re.compile(
    r"readme|licen[cs]e|class(?!room)|categor|action_name|missing|mapping", re.I
)
# What EPIC-Kitchens and Charades ship beside their annotations.
_OTHER_TASKS = re.compile(
    r"(UDA|retrieval)_annotations|test_submission_|Extension_Participants"
    r"|EPIC_.*(_timestamps|_tail_|_participant_ids|_many_shot_)"
)
_TWO_TIMES = re.compile(r"(^|[\s,;])\d[\d.:]*[\s,;]+\d[\d.:]*($|[\s,;])")


def annotation_files(folder: Path) -> list[Path]:
    """Without read-me files, class lists and what archivers and editors leave behind."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(map(_is_ignored, path.relative_to(folder).parts))
    ]
    readable = [path for path in _with_suffix(files, _SUFFIXES) if not _is_companion_text(path)]
    return readable + _with_suffix(files, _XML_SUFFIXES) or _with_suffix(files, WORKBOOK_SUFFIXES)


def parse_files(path: Path, dialect: Dialect) -> dict[Path, Parsed]:
    """One file, or those of a folder."""
    if not path.is_dir():
        return {path: _parse(path, dialect)}
    files = annotation_files(path)
    if not files:
        suffixes = ", ".join((*_SUFFIXES, *_XML_SUFFIXES))
        raise UserError(f"{path}: holds no annotation file ({suffixes}).")
    given = Path(dialect.class_names).resolve() if isinstance(dialect.class_names, str) else None
    documents = _with_suffix(files, _XML_SUFFIXES)
    parsed = {}
    for file in files:
        try:
            if file not in documents and file.resolve() != given:
                parsed[file] = _parse(file, dialect)
        except NoTableError:
            if not _COMPANION.search(file.name):
                raise
            if _holds_times(file):
                note(f"{file}: left out, since its columns are not those of instances.")
    # Beside a table that was exported from them, the tool's own files are not needed.
    if not any(video.instances for each in parsed.values() for video in each.videos):
        parsed |= {file: _parse(file, dialect) for file in documents}
    # Classify.txt is a class among other class files; alone, it is a list with two numbers a row.
    classes = [file for file, each in parsed.items() if each.one_class]
    homes = {file.parent for file in classes if not _has_odd_name(file)}
    return {f: each for f, each in parsed.items() if not each.one_class or f.parent in homes}


def _parse(path: Path, dialect: Dialect) -> Parsed:
    refuse_workbook(path)
    text = read_text(path, MAX_TEXT_BYTES)
    if path.suffix.lower() in _XML_SUFFIXES:
        return parse_export(xml_export(path, text, dialect), dialect)
    return (parse_json if is_json(path, text) else parse_delimited)(path, text, dialect)


def _is_ignored(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX")) or bool(_OTHER_TASKS.match(name))


def _with_suffix(files: list[Path], suffixes: tuple[str, ...]) -> list[Path]:
    return [path for path in files if path.suffix.lower() in suffixes]


def _has_odd_name(path: Path) -> bool:
    is_text = path.suffix.lower() == ".txt" and not CLASS_FILE.fullmatch(path.name)
    return is_text and bool(_COMPANION.search(path.name))


def _is_companion_text(path: Path) -> bool:
    """Its name is not enough, for class_3b.txt may well be a video's annotations."""
    return _has_odd_name(path) and (bool(_README.search(path.name)) or not _holds_times(path))


def _holds_times(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line for line in file.read(10_000).splitlines() if line.strip()]
    return 2 * sum(bool(_TWO_TIMES.search(line)) for line in lines) >= max(len(lines), 1)
