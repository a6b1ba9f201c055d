"""What the readers of exports give, and the steps that they share."""

import re
from collections.abc import Iterable
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple
from urllib.parse import unquote

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.dialect import Dialect, Role, TimeUnit, lines_to_write
from fpad_bench.data.tables.headings import candidates, find_column
from fpad_bench.data.tables.sheet import Record, Sheet, sheet_of


class Export(NamedTuple):
    """`class_list` is the pattern of the file beside it that names its class ids."""

    sheet: Sheet
    columns: dict[Role, str | int]
    unit: TimeUnit | None = None
    class_list: str | None = None


class Span(NamedTuple):
    """A stretch of a video, with its value in each of the tool's tiers or attributes."""

    line: int
    video: str
    start: object
    end: object
    values: dict[str, str]
    #: More columns, which are about the video.
    facts: Record = MappingProxyType({})


def base_name(location: str) -> str:
    """The file's name in a path of any platform, or in an address."""
    if "://" in location or "?d=" in location:
        location = unquote(location.replace("?d=", "/").partition("?")[0])
    return re.split(r"[/\\]", location.strip())[-1]


def export_of(
    path: Path, spans: Iterable[Span], dialect: Dialect, unit: TimeUnit, counts: str = "line"
) -> Export:
    """The spans that have a value in the tier that holds the classes."""
    spans = list(spans)
    tiers = list(dict.fromkeys(tier for span in spans for tier in span.values))
    tier = _class_tier(path, tiers, dialect)
    rows = [
        (
            span.line,
            {
                **span.facts,
                "video": span.video,
                "start": span.start,
                "end": span.end,
                tier: span.values[tier],
            },
        )
        for span in spans
        if span.values.get(tier, "").strip()
    ]
    sheet = sheet_of(path, rows, ("video", "start", "end", tier), counts)
    return Export(sheet, {"video": "video", "start": "start", "end": "end", "label": tier}, unit)


def _class_tier(path: Path, tiers: list[str], dialect: Dialect) -> str:
    wanted = dialect.columns.get("label")
    if not tiers:
        return str(wanted or "label")
    if wanted:
        found = [at for at in [find_column(tiers, wanted)] if at is not None]
    else:
        found = [0] if len(tiers) == 1 else candidates(tiers).get("label", [])
    if len(found) != 1:
        fault = f"no tier or attribute {wanted!r}" if wanted else "unclear which holds the classes"
        raise UserError(
            f"{path}: {fault}. The tiers or attributes are {examples(tiers, 40)}. Choose one, "
            f"such as:{lines_to_write({'columns': dialect.columns | {'label': tiers[0]}})}"
        )
    return tiers[found[0]]
