"""BORIS: aggregated events, a row an instance, or tabular events, with rows START and STOP."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.annotations.exports.export import Export, base_name
from fpad_bench.data.dialect import Dialect, Role, lines_to_write
from fpad_bench.data.tables.headings import word_of
from fpad_bench.data.tables.numbers import is_number, parse_number
from fpad_bench.data.tables.sheet import Sheet, sheet_of
from fpad_bench.data.tables.table import MISSING

# The words of each field's heading, in today's and in earlier versions.
_FIELDS = {
    "observation": ("observationid",),
    "media": ("mediafilename", "mediafilepath", "mediafile"),
    "source": ("source",),
    "label": ("behavior",),
    "kind": ("behaviortype", "status"),
    "start": ("starts", "time"),
    "end": ("stops",),
    "duration": ("mediadurations", "totallength"),
    "fps": ("fpsframes", "fps"),
    "offset": ("timeoffsets",),
    "frame": ("imageindexstart", "imageindex"),
}
_OFFSET_TITLE = re.compile(r'Time offset \(s\)[",;\t]+(-?[\d.]+)')
_AGREEING_SECONDS = 0.5
_EXPORT_AGAIN = "Open the project in BORIS 8.22.17 or later, and export the events again."
Rows = list[tuple[int, dict[str, str]]]


def from_table(sheet: Sheet, dialect: Dialect) -> Export | None:
    words = {word_of(heading): heading for heading in sheet.header}
    heading = {
        field: words[word]
        for field, known in _FIELDS.items()
        for word in known[::-1]
        if word in words
    }
    if not (
        {"label", "kind", "start"} <= heading.keys() and heading.keys() & {"observation", "media"}
    ):
        return None
    every = list(sheet.records())
    rows = [(line, row) for line, row in every if row[heading["kind"]].upper() != "POINT"]
    points = len(every) - len(rows)
    if "totallength" in words and ("end" in heading or _has_second_file(sheet.titles)):
        raise UserError(
            f"{sheet.path}: an export of BORIS 7 or earlier, whose times may include a time offset "
            f"or the length of an earlier media file without saying so. {_EXPORT_AGAIN}"
        )
    for _, row in rows:
        # The times are those of the first player; the others' values follow a bar.
        for name in filter(None, map(heading.get, ("source", "duration", "fps"))):
            row[name] = row[name].partition("|")[0]
    if "video" not in dialect.columns and "video" not in words:
        _name_videos(sheet.path, rows, heading)
    _refuse_offset(sheet, heading)
    if "offset" not in heading and not _OFFSET_TITLE.search("\n".join(sheet.titles)):
        _refuse_hidden_offset(sheet.path, rows, heading, is_whole="observationtype" in words)
    if "end" not in heading:
        heading["end"] = "Stop (s)"
        rows = sorted(_paired(sheet.path, rows, heading), key=lambda row: row[0])
    roles: tuple[Role, ...] = ("label", "start", "end", "duration", "fps")
    reshaped = sheet_of(
        sheet.path, rows, (*sheet.header, heading["end"], words.get("video", "video"))
    )
    columns: dict[Role, str | int] = {role: heading[role] for role in roles if role in heading}
    return Export(reshaped, columns, "seconds", left_out={"point event": points})


def _has_second_file(titles: Sequence[str]) -> bool:
    return sum(title.lstrip('"').startswith("Player #1") for title in titles) > 1


def _refuse_hidden_offset(path: Path, rows: Rows, heading: dict[str, str], is_whole: bool) -> None:
    """Before 8.22.17, BORIS adds the offset and does not say so. Only its frame numbers tell.

    A table that is not the whole export is the user's own, and so are its times.
    """
    for line, row in rows:
        cells = [row.get(heading.get(field, ""), "") for field in ("start", "frame", "fps")]
        if not all(map(is_number, cells)):
            if is_whole:
                raise UserError(
                    f"{path}, line {line:,}: this export does not say whether its times include a "
                    f"time offset, and has no frame numbers to tell by. {_EXPORT_AGAIN}"
                )
            continue
        time, frame, fps = (parse_number(cell, ".") for cell in cells)
        # A rate that is rounded, or not quite steady, drifts a little.
        if fps > 0 and abs(time - frame / fps) > _AGREEING_SECONDS + time / 1000:
            raise UserError(
                f"{path}, line {line:,}: the time is {time:g} s, but frame {frame:g} is at "
                f"{frame / fps:g} s, so the times include a time offset. Set it to 0 in BORIS, "
                "and export again."
            )


def _refuse_offset(sheet: Sheet, heading: dict[str, str]) -> None:
    """It is a column or, in earlier versions, a line above the header."""
    offsets = _OFFSET_TITLE.findall("\n".join(sheet.titles))
    if "offset" in heading:
        offsets += sheet.column(sheet.header.index(heading["offset"]))
    for offset in set(offsets):
        if is_number(offset) and parse_number(offset, "."):
            raise UserError(
                f"{sheet.path}: has a time offset of {offset} s, so its times may not be the "
                "video's. Set the offset to 0 in BORIS, and export again."
            )


def _name_videos(path: Path, rows: Rows, heading: dict[str, str]) -> None:
    """After the media file, or else the observation. The two must belong together one to one."""
    videos: dict[str, str] = {}
    observations: dict[str, str] = {}
    for line, row in rows:
        media = row.get(heading.get("media", ""), "")
        if media.casefold() in MISSING:
            media = row.get(heading.get("source", ""), "").partition("#1:")[2]
        observation = row.get(heading.get("observation", ""), path.stem)
        row["video"] = video = observation if media.casefold() in MISSING else base_name(media)
        several = ";" in row.get(heading.get("duration", ""), "")
        if several or videos.setdefault(observation, video) != video:
            raise UserError(
                f"{path}, line {line:,}: the observation {observation} has several media files, "
                "and its times run on through them. Export one observation a video."
            )
        if (other := observations.setdefault(video, observation)) != observation:
            raise UserError(
                f"{path}, line {line:,}: {video} is coded in the observations "
                f"{examples([other, observation])}. Keep one or, if they are different videos, "
                f"write:{lines_to_write({'columns': {'video': heading['observation']}})}"
            )


def _paired(
    path: Path, rows: Rows, heading: dict[str, str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each START row, with the time of the next STOP of the same subject and behaviour."""
    identity = ("video", "observationid", "subject", "behavior")
    begun: dict[tuple[str, ...], tuple[int, dict[str, str]]] = {}
    for line, row in rows:
        event = tuple(
            cell
            for name, cell in row.items()
            if word_of(name) in identity or word_of(name).startswith("modifier")
        )
        kind = row[heading["kind"]].upper()
        if kind != ("STOP" if event in begun else "START"):
            raise UserError(f"{path}, line {line:,}: {kind!r} breaks the pairs of START and STOP.")
        if kind == "START":
            begun[event] = line, row
        else:
            first_line, first = begun.pop(event)
            yield first_line, first | {heading["end"]: row[heading["start"]]}
    for line, _ in begun.values():
        raise UserError(f"{path}, line {line:,}: this START has no STOP. Add it in BORIS.")
