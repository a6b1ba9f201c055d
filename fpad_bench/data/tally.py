"""The account of a data set's annotations: what became of every row and every file."""

from collections.abc import Collection, Mapping
from typing import Literal, get_args

from msgspec import Struct

#: Rows that were meant as instances, and are faulty. Many of them would move a score.
Fault = Literal["past the end", "empty", "reversed", "no class", "file without the tier"]
#: Rows that are no instances of this data set, or that repeat one.
Reason = (
    Fault
    | Literal[
        "ambiguous",
        "background",
        "cancelled",
        "duplicate",
        "excluded video",
        "in neither subset",
        "not primary",
        "not the ground truth",
        "other tier",
        "point event",
        "repeated in another file",
        "row of totals",
    ]
)
#: Public data sets lose up to about 0.2% of their instances to faults.
MOST_LOST = 0.01


class Tally(Struct, frozen=True):
    """`found` is `used` plus all that is `left_out`. `files_skipped` gives each file's reason."""

    found: int
    used: int
    left_out: dict[str, int]
    files_read: int
    files_skipped: dict[str, str]


def in_words(left_out: Mapping[Reason, int] | Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in sorted(left_out.items()))


def serious_faults(
    left_out: Mapping[Reason, int], used: int, accepted: Collection[str]
) -> dict[str, int]:
    """The faults that the user has not accepted, if together they can move a score."""
    faults: dict[str, int] = {
        fault: left_out[fault]
        for fault in get_args(Fault)
        if left_out.get(fault) and fault not in accepted
    }
    lost = sum(faults.values())
    return faults if lost > MOST_LOST * (used + lost) else {}
