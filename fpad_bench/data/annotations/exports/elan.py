"""ELAN: its own .eaf file, and tab-delimited text with a column or a row for each tier."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.exports.export import Export, Span, base_name, export_of
from fpad_bench.data.dialect import Dialect, TimeUnit
from fpad_bench.data.names import VIDEO_SUFFIXES
from fpad_bench.data.tables.headings import candidates, word_of
from fpad_bench.data.tables.numbers import is_number, parse_number
from fpad_bench.data.tables.sheet import Sheet, split_line, split_lines

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_TIME_HEADING = re.compile(r"(begintime|endtime|duration)(hhmmssms|ssmsec|msec|pal\w*|ntsc)")
_OWN_ROLES = {"video", "start", "end", "length"}
_FORMS = ("ssmsec", "hhmmssms", "msec")
_TIME = re.compile(r"\d+(:\d\d){0,3}([.,]\d+)?")
# Tier, participant, and at least a begin and an end before the value.
_HEADERLESS_ROW = re.compile(r'[^\t]+(\t)(?:[^\t\d][^\t]*)?\t(?:\d[\d:.]*\t){2}|"[^"]+"(,)"",\d')
_NAME_IN_A_ROW = re.compile(r'^"?#.*\.eaf"?\s*$', re.IGNORECASE | re.MULTILINE)
_OFFSET = re.compile(r'\s*"?#.* -- offset: (-?[1-9]\d*)')
_REPEATED = (
    "this value goes on from another row. ELAN repeats a value in each row that it spans, so the "
    "rows are not its instances. Use the .eaf file, or export without a column for each tier."
)
_UNTIMED = (
    "this annotation has no times of its own, as in a symbolic subdivision or an unaligned "
    "stretch. Align it in ELAN, on a time subdivision, or choose another tier as the label."
)


def refuse_unclear_text(path: Path, text: str) -> None:
    if offset := _OFFSET.match(text):
        raise UserError(
            f"{path}: the media file has an offset of {offset[1]} ms, and ELAN's text does not say "
            "whether its times include it. Use the .eaf file."
        )
    if ".eaf" in text and _NAME_IN_A_ROW.search(text):
        raise UserError(
            f"{path}: ELAN has put each file's name in a row of its own. Use the .eaf files, or "
            "export with the file name in a column."
        )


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
    rows = [
        (line, _video_of(row[video] if video else sheet.path.stem), row)
        for line, row in sheet.records()
    ]
    spans = [
        Span(
            line, name, row[start], row[end], [(tier, row[tier])], {one: row[one] for one in facts}
        )
        for line, name, row in rows
        for tier in tiers
        if row[tier]
    ]
    blank = sum(not any(row[tier] for tier in tiers) for *_, row in rows)
    unit: TimeUnit = "milliseconds" if forms[0] == "msec" else "seconds"
    marked = _with_repeats_marked(spans)
    return export_of(sheet.path, marked, dialect, unit, "line", tiers, {"no class": blank})


def _with_repeats_marked(spans: list[Span]) -> list[Span]:
    """A value that meets itself, in a row that it shares with another tier."""
    shared = Counter(span.line for span in spans)
    timed = sorted(
        ((s.video, s.values), parse_number(str(s.start), "."), parse_number(str(s.end), "."), at)
        for at, s in enumerate(spans)
        if is_number(str(s.start)) and is_number(str(s.end))
    )
    repeats = {
        later
        for (value, _, end, earlier), (next_value, start, _, later) in pairwise(timed)
        if value == next_value and start <= end
        if max(shared[spans[at].line] for at in (earlier, later)) > 1
    }
    return [s._replace(fault=_REPEATED) if at in repeats else s for at, s in enumerate(spans)]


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
        spans.append(Span(number, video, times[0], times[forms], [(tier, value)]))
    is_whole = str(spans[0].start).isdecimal()
    return export_of(path, spans, dialect, "milliseconds" if is_whole else "seconds")


def from_document(path: Path, root: "Element", dialect: Dialect) -> Export:
    """Times are milliseconds on ELAN's time line, which starts at the media's `TIME_ORIGIN`."""
    media = [each.attrib for each in root.iterfind("HEADER/MEDIA_DESCRIPTOR")]
    described = next(filter(_is_video, media), media[0] if media else {})
    video = base_name(described.get("MEDIA_URL", "")) or path.stem
    if described and not _is_video(described):
        video = video.rpartition(".")[0] or video
    origin = _milliseconds(path, described.get("TIME_ORIGIN", "0"))
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    tiers = {tier.get("TIER_ID", ""): tier.findall("ANNOTATION/*") for tier in root.iter("TIER")}
    every = [(tier, each) for tier, annotations in tiers.items() for each in annotations]
    # An annotation of a dependent tier has its parent's times, unless it is one of several parts.
    parts = Counter((tier, each.get("ANNOTATION_REF")) for tier, each in every)
    by_id = {each.get("ANNOTATION_ID"): (tier, each) for tier, each in every}

    def times_of(tier: str, annotation: "Element") -> list[str | None]:
        for _ in tiers:
            parent = annotation.get("ANNOTATION_REF")
            if parent and parent in by_id and parts[tier, parent] == 1:
                tier, annotation = by_id[parent]
        return [slots.get(annotation.get(f"TIME_SLOT_REF{at}", "")) for at in (1, 2)]

    spans = []
    for number, (tier, annotation) in enumerate(every, 1):
        times = times_of(tier, annotation)
        start, end = (origin + _milliseconds(path, time or "0") for time in times)
        values = [(tier, annotation.findtext("ANNOTATION_VALUE", ""))]
        spans.append(Span(number, video, start, end, values, fault="" if all(times) else _UNTIMED))
    return export_of(path, spans, dialect, "milliseconds", "annotation", list(tiers))


def _is_video(media: dict[str, str]) -> bool:
    is_named_so = media.get("MEDIA_URL", "").lower().endswith(VIDEO_SUFFIXES)
    return is_named_so or media.get("MIME_TYPE", "").startswith("video")


def _milliseconds(path: Path, text: str) -> int:
    if not re.fullmatch(r"-?\d{1,15}", text):
        raise UserError(f"{path}: the time {text[:40]!r} is not a number of milliseconds.")
    return int(text)


def _video_of(file: str) -> str:
    return re.sub(r"\.eaf$", "", base_name(file), flags=re.IGNORECASE)
