"""Numbers and times as spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable

_UNIT = re.compile(r"(?<=\d)(s|secs?|seconds?)$", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_BETWEEN = re.compile(r"(?<=[\ds])\s*(?:-->|[-–—~]|to)\s*(?=\d)")
# By decimal mark: the numbers whose other mark can only be grouping thousands.
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def _bare(cell: str) -> str:
    text = "".join(unicodedata.normalize("NFKC", cell).split())
    text = text.replace("−", "-").replace("'", "").replace("\u2019", "")
    return _UNIT.sub("", text)


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that fits."""
    readings = {}
    for mark, other in (".,", ",."):
        if other not in text or _GROUPED[mark].fullmatch(text):
            try:
                readings[mark] = float(text.replace(other, "").replace(mark, "."))
            except ValueError:
                continue
    return readings


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that a file's numbers show, or None if they leave it open or disagree."""
    readings = (_readings(_bare(cell).removesuffix("%")) for cell in cells)
    shown = {mark for reading in readings if len(reading) == 1 for mark in reading}
    return shown.pop() if len(shown) == 1 else None


def parse_number(cell: str, mark: str | None) -> float:
    """Takes 12.5, 12,5, 1,234.5, 12.5 s, 95% and 0:01:02.5. A ValueError says what is wrong."""
    text = _bare(cell)
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 9)
    readings = _readings(text.removesuffix("%"))
    if not readings and text.count(":") + text.count(";") == 3:
        raise ValueError("is a timecode, which ends in frames. Export the times in seconds")
    if not readings:
        raise ValueError("is not a number")
    if mark not in readings and len(set(readings.values())) > 1:
        raise ValueError(
            f"may mean {readings['.']:g} or {readings[',']:g}. "
            "Save the numbers with a decimal point and no thousands separator"
        )
    value = readings[mark] if mark in readings else readings.popitem()[1]
    return value / 100 if text.endswith("%") else value


def split_range(cell: str) -> tuple[str, str] | None:
    """The two times of `12 - 18`, `0:12 to 0:18` or `[12, 18]`."""
    text = cell.strip()
    inner = text[1:-1] if text[:1] + text[-1:] in ("[]", "()") else text
    parts = _BETWEEN.split(inner.strip())
    if len(parts) == 1 and inner != text:
        parts = re.split("; *|, +" if re.search(";|, ", inner) else ",", inner)
    first, *others = (part.strip(" '\"") for part in parts)
    return (first, others[0]) if len(others) == 1 else None


def is_number(cell: str) -> bool:
    try:
        parse_number(cell, ".")
    except ValueError:
        return False
    return True
