"""ELAN: its own .eaf file, and tab-delimited text with a column or a row for each tier."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.exports.export import Export, Span, base_name, export_of
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.tables.headings import candidates, word_of
from fpad_bench.data.tables.sheet import Sheet, split_line, split_lines

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_TIME_HEADING = re.compile(r"(begintime|endtime|duration)(hhmmssms|ssmsec|msec|pal\w*|ntsc)")
_OWN_ROLES = {"video", "start", "end", "length"}
_FORMS = ("ssmsec", "hhmmssms", "msec")
_TIME = re.compile(r"\d+(:\d\d){0,3}([.,]\d+)?")
# Tier, participant, and at least a begin and an end before the value.
_HEADERLESS_ROW = re.compile(r'[^\t]+(\t)(?:[^\t\d][^\t]*)?\t(?:\d[\d:.]*\t){2}|"[^"]+"(,)"",\d')


def from_table(sheet: Sheet, dialect: Dialect) -> Export | None:
    """Exported with a separate column for each tier."""
    words = {word_of(heading): heading for heading in sheet.header}
    forms = [f for f in _FORMS if f"begintime{f}" in words and f"endtime{f}" in words]
    if not forms or dialect.columns.keys() & _OWN_ROLES:
        return None
    start, end = words[f"begintime{forms[0]}"], words[f"endtime{forms[0]}"]
    roles = candidates(sheet.header)
    video = sheet.header[roles["video"][0]] if "video" in roles else words.get("filepath")
    facts = [sheet.header[roles[role][0]] for role in ("subset", "fps") if role in roles]
    given = (word_of(str(name)) for role, name in dialect.columns.items() if role != "label")
    facts += [words[word] for word in given if word in words]
    tiers = [
        heading
        for word, heading in words.items()
        if word and not _TIME_HEADING.fullmatch(word) and word not in ("file", "filepath")
        if heading not in (video, *facts)
    ]
    spans = (
        Span(
            line,
            _video_of(row[video] if video else sheet.path.stem),
            row[start],
            row[end],
            {tier: row[tier] for tier in tiers if row[tier]},
            {fact: row[fact] for fact in facts},
        )
        for line, row in sheet.records()
    )
    return export_of(
        sheet.path, spans, dialect, "milliseconds" if forms[0] == "msec" else "seconds"
    )


def without_header(path: Path, text: str, dialect: Dialect) -> Export | None:
    """The default export: tier, participant, times in each chosen form, value, perhaps the file."""
    lines = enumerate(split_lines(text), 1)
    rows = [(n, line) for n, line in lines if line.strip() and not line.startswith(("#", '"#'))]
    first = _HEADERLESS_ROW.match(rows[0][1]) if rows else None
    if not first or dialect.columns.keys() & _OWN_ROLES:
        return None
    spans = []
    for number, line in rows:
        tier, *cells = split_line(line, first[1] or first[2])
        file = next((cell for cell in cells if cell.lower().endswith(".eaf")), None)
        *times, value = (cells[: cells.index(file)] if file else cells)[1:] or [""]
        # Each form of time has a begin column; the end columns follow those.
        forms = len({re.sub(r"\d", "", time) for time in times})
        if (
            not times
            or len(times) not in (2 * forms, 3 * forms)
            or not all(map(_TIME.fullmatch, times))
        ):
            raise UserError(
                f"{path}, line {number:,}: expected ELAN's tier, participant, begin, end and "
                "value. If this is another table, give its columns by number, such as start=3."
            )
        video = _video_of(file or path.stem)
        spans.append(Span(number, video, times[0], times[forms], {tier: value}))
    is_whole = str(spans[0].start).isdecimal()
    return export_of(path, spans, dialect, "milliseconds" if is_whole else "seconds")


def from_document(path: Path, root: "Element", dialect: Dialect) -> Export:
    """Times are milliseconds on ELAN's time line, which starts at the media's `TIME_ORIGIN`."""
    media = root.find("HEADER/MEDIA_DESCRIPTOR")
    described = {} if media is None else media.attrib
    video = base_name(described.get("MEDIA_URL", "")) or path.stem
    origin = _milliseconds(path, described.get("TIME_ORIGIN", "0"))
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    by_id = {each.get("ANNOTATION_ID"): each for each in root.iterfind("TIER/ANNOTATION/*")}
    spans: list[Span] = []
    for tier in root.iter("TIER"):
        for annotation in tier.iterfind("ANNOTATION/*"):
            # An annotation of a dependent tier has the times of the one that it refers to.
            timed = by_id.get(annotation.get("ANNOTATION_REF", ""), annotation)
            times = [slots.get(timed.get(f"TIME_SLOT_REF{at}")) for at in (1, 2)]
            start, end = (origin + _milliseconds(path, time) if time else "" for time in times)
            values = {tier.get("TIER_ID", ""): annotation.findtext("ANNOTATION_VALUE", "")}
            spans.append(Span(len(spans) + 1, video, start, end, values))
    return export_of(path, spans, dialect, "milliseconds", "annotation")


def _milliseconds(path: Path, text: str) -> int:
    if not re.fullmatch(r"-?\d{1,15}", text):
        raise UserError(f"{path}: the time {text[:40]!r} is not a number of milliseconds.")
    return int(text)


def _video_of(file: str) -> str:
    return re.sub(r"\.eaf$", "", base_name(file), flags=re.IGNORECASE)
