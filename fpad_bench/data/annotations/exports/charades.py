"""Charades: a row a video, whose `actions` cell is like `c092 11.90 21.20;c147 0.00 12.60`."""

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.exports.export import Export
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.tables.headings import find_column
from fpad_bench.data.tables.sheet import Record, Sheet, sheet_of

HEADINGS = ("id", "actions", "length")


def from_table(sheet: Sheet, dialect: Dialect) -> Export | None:
    found = [find_column(sheet.header, heading) for heading in HEADINGS]
    headings = [sheet.header[at] for at in found if at is not None]
    if len(headings) < len(HEADINGS) or "start" in dialect.columns:
        return None
    video, actions, length = headings
    rows: list[tuple[int, Record]] = []
    for line, record in sheet.records():
        for action in record[actions].strip("; ").split(";"):
            label, *times = action.split() or ["", "", ""]
            if len(times) != 2:
                raise UserError(
                    f"{sheet.path}, line {line:,}: {action[:40]!r} is not a class, start and end."
                )
            rows.append((line, {**record, actions: label, "start": times[0], "end": times[1]}))
    return Export(
        sheet_of(sheet.path, rows, (*sheet.header, "start", "end")),
        {"video": video, "label": actions, "duration": length},
        class_list="*_classes.txt",
    )
