"""What the reader of any one annotation file gives."""

import math
from collections.abc import Collection
from typing import NamedTuple

from fpad_bench.data.records import Video


class Parsed(NamedTuple):
    """Times and labels are still the file's own. A unit is None where the file leaves it open."""

    videos: list[Video]
    time_unit: str
    duration_unit: str | None = None
    #: Whether the file holds one class, so that it adds to the other class files.
    one_class: bool = False
    #: The pattern of the file beside it that names its class ids.
    class_list: str | None = None
    #: The roles whose columns the dialect names and the file has.
    roles: Collection[str] = ()
    #: In a tool's export, which tier gave the classes; empty if none did.
    tier: str | None = None


def positive(value: float | None) -> float | None:
    """Files write an unknown duration or frame rate as 0, -1 or NaN."""
    return value if value is not None and 0 < value < math.inf else None
