"""Says what to do when too many rows of the annotations are faulty."""

from collections.abc import Mapping

from fpad_bench.data.dialect import Dialect, lines_to_write
from fpad_bench.data.tally import Reason, in_words, serious_faults

_CAUSES = {
    "past the end": "Some start after their video's end: are their times frames or milliseconds, "
    'or is the duration wrong? "time_unit" and "fps" give the unit of all files.',
    "empty": "Some have no length.",
    "reversed": "Some end before they start: give each one's start and end, in that order.",
    "no class": "Some were never given a class.",
    "file without the tier": "Some are in a file that lacks the tier of the classes.",
}


def loss_in_words(
    place: object, left_out: Mapping[Reason, int], used: int, dialect: Dialect
) -> str | None:
    """None unless the loss can move a score."""
    faults = serious_faults(left_out, used, dialect.accept_left_out)
    if not faults:
        return None
    lost, accepted = sum(faults.values()), [*dialect.accept_left_out, *faults]
    return (
        f"{place}: {lost:,} of {used + lost:,} instances would be left out ({in_words(faults)}), "
        f"which can move a score. {' '.join(_CAUSES[fault] for fault in faults)} Correct them or, "
        f"to go on without them, write:{lines_to_write({'accept_left_out': accepted})}"
    )
