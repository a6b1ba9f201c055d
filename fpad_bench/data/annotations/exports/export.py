"""What the readers of exports give, and the steps that they share."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple
from urllib.parse import unquote

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.dialect import Dialect, Role, TimeUnit, lines_to_write
from fpad_bench.data.names import label_key
from fpad_bench.data.tables.headings import candidates, find_column
from fpad_bench.data.tables.sheet import Record, Sheet, sheet_of
from fpad_bench.data.tally import Reason

#: As the label, this says that each tier is named after its class.
TIER_NAME = "{tier}"


class Export(NamedTuple):
    """`class_list` is the pattern of the file in its folder that names its class ids.

    `tier` is the one that gave the classes, in a tool that has tiers; empty if none did.
    """

    sheet: Sheet
    columns: dict[Role, str | int]
    unit: TimeUnit | None = None
    class_list: str | None = None
    tier: str | None = None
    #: What the file holds besides the rows of the sheet.
    left_out: Mapping[Reason, int] = MappingProxyType({})


class Span(NamedTuple):
    """A stretch of a video, with its value in each of the tool's tiers or attributes."""

    line: int
    video: str
    start: object
    end: object
    values: Sequence[tuple[str, str]]
    #: More columns, which are about the video.
    facts: Record = MappingProxyType({})
    #: Why it cannot be an instance, should its tier be the one that holds the classes.
    fault: str = ""


def base_name(location: str) -> str:
    """The file's name in a path of any platform, or in an address."""
    if "://" in location or "?d=" in location:
        location = unquote(location.replace("?d=", "/").partition("?")[0])
    return re.split(r"[/\\]", location.strip())[-1]


def export_of(
    path: Path,
    spans: Iterable[Span],
    dialect: Dialect,
    unit: TimeUnit,
    counts: str = "line",
    declared: Sequence[str] = (),
    left_out: Mapping[Reason, int] = MappingProxyType({}),
) -> Export:
    """An instance for each value in the tiers that hold the classes; other spans are counted.

    `declared` are the tiers that the file has, whether or not any span is in them.
    """
    spans, wanted = list(spans), dialect.columns.get("label")
    if wanted == TIER_NAME:
        spans = [s._replace(values=[(tier, tier) for tier, _ in s.values]) for s in spans]
    tiers = _class_tiers(path, spans, dialect)
    has_tier = tiers or (wanted and _matching(declared, wanted))
    rows, lost = [], Counter(left_out)
    for span in spans:
        labels = [value.strip() for tier, value in span.values if tier in tiers]
        if any(labels) and span.fault:
            raise UserError(f"{path}, {counts} {span.line:,}: {span.fault}")
        times = {**span.facts, "video": span.video, "start": span.start, "end": span.end}
        rows += [(span.line, times | {"label": label}) for label in labels if label]
        if not any(labels):
            elsewhere: Reason = "other tier" if has_tier else "file without the tier"
            lost["no class" if labels or not span.values else elsewhere] += 1
    roles: tuple[Role, ...] = ("video", "start", "end", "label")
    sheet, columns = sheet_of(path, rows, roles, counts), {role: role for role in roles}
    return Export(sheet, dict(columns), unit, tier=tiers[0] if rows else "", left_out=lost)


def _matching(tiers: Sequence[str], wanted: str | int) -> list[str]:
    pattern = "*" if wanted == TIER_NAME else str(wanted).casefold()
    if (at := find_column(tiers, wanted)) is not None and "*" not in pattern:
        return [tiers[at]]
    return [tier for tier in tiers if fnmatchcase(tier.casefold(), pattern)]


def _class_tiers(path: Path, spans: list[Span], dialect: Dialect) -> list[str]:
    values: dict[str, set[str]] = {}
    for span in spans:
        for tier, value in span.values:
            values.setdefault(tier, set()).update({label_key(value)} - {""})
    tiers, wanted = list(values), dialect.columns.get("label")
    if wanted:
        return _matching(tiers, wanted)
    tiers = [tier for tier in tiers if values[tier]] or tiers[:1]
    if len(tiers) < 2:
        return tiers
    named = [tiers[at] for at in candidates(tiers).get("label", [])]
    # A second tier with the same values, as for a second person, holds instances too.
    if len(named) == 1 and sum(not values[named[0]].isdisjoint(v) for v in values.values()) < 2:
        return named
    raise UserError(f"{path}: unclear which holds the classes. {how_to_choose(tiers, dialect)}")


def how_to_choose(tiers: Sequence[str], dialect: Dialect) -> str:
    return (
        f"The tiers or attributes are {examples(tiers, 40)}. Choose one, several by a pattern "
        f"with *, or {TIER_NAME} if each is named after its class, such as:"
        + lines_to_write({"columns": dialect.columns | {"label": tiers[0]}})
    )
