"""Charades: a row a video, whose `actions` cell is like `c092 11.90 21.20;c147 0.00 12.60`."""

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.exports.export import Export
from fpad_bench.data.dialect import Dialect, Role
from fpad_bench.data.tables.headings import candidates, find_column
from fpad_bench.data.tables.sheet import Record, Sheet, sheet_of

HEADINGS = ("id", "actions", "length")


def from_table(sheet: Sheet, dialect: Dialect) -> Export | None:
    found = (find_column(sheet.header, heading) for heading in HEADINGS)
    video, actions, length = ("" if at is None else sheet.header[at] for at in found)
    if not (video and actions) or "start" in {*dialect.columns, *candidates(sheet.header)}:
        return None
    rows: list[tuple[int, Record]] = []
    for line, record in sheet.records():
        for action in record[actions].strip("; ").split(";"):
            label, *times = action.split() or ["", "", ""]
            if len(times) != 2:
                raise UserError(
                    f"{sheet.path}, line {line:,}: {action[:40]!r} is not a class, start and end."
                )
            rows.append((line, {**record, actions: label, "start": times[0], "end": times[1]}))
    columns: dict[Role, str | int] = {"video": video, "label": actions}
    if length:
        columns["duration"] = length
    reshaped = sheet_of(sheet.path, rows, (*sheet.header, "start", "end"))
    return Export(reshaped, columns, class_list="*_classes.txt")
