"""What the reader of any one annotation file gives."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from fpad_bench.data.records import Video
from fpad_bench.data.tally import Reason


@dataclass
class Parsed:
    """Times and labels are still the file's own. A unit is None where the file leaves it open."""

    videos: list[Video]
    time_unit: str | None
    duration_unit: str | None = None
    #: The file's other rows, which did not become instances.
    left_out: Counter[Reason] = field(default_factory=Counter)
    #: Whether the file holds one class, so that it adds to the other class files.
    one_class: bool = False
    #: Whether every frame has a label, so that one of the labels stands for no action.
    has_background: bool = False
    #: The pattern of the file in its folder that names its class ids.
    class_list: str | None = None
    #: The roles whose columns the dialect names and the file has.
    roles: Collection[str] = ()
    #: In a tool's export, which tier gave the classes; empty if none did.
    tier: str | None = None

    @property
    def instances(self) -> int:
        return sum(len(video.instances) for video in self.videos)


def positive(value: float | None) -> float | None:
    """Files write an unknown duration or frame rate as 0, -1 or NaN."""
    return value if value is not None and 0 < value < math.inf else None
