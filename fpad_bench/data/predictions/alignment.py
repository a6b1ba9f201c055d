"""Relates a detection file's names and times to the truth's, and refuses what cannot be meant."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.data.cards import CARDS
from fpad_bench.data.dialect import lines_to_write
from fpad_bench.data.names import bare_id, canonical_id, find_id, label_key
from fpad_bench.data.records import Detections, Video
from fpad_bench.data.tables.headings import word_of

Floats = NDArray[np.float64]
# With fewer classes or detections than these, the telltale patterns below arise by chance.
_TELLING_CLASSES = 5
_TELLING_DETECTIONS = 10
# The share of instances that may lie far past their video's end, as a few do in public data sets.
_MOST_LATE = 0.01


def video_ids(names: Sequence[str], known: Collection[str]) -> list[str]:
    """Each name as the truth spells it, or in canonical form if the truth lacks it."""
    ids = {bare_id(name): name for name in known} | {name: name for name in known}
    return [ids.get(find_id(name, ids) or "", name) for name in map(canonical_id, names)]


def class_indices(path: Path, labels: Sequence[str], classes: Sequence[str]) -> NDArray[np.int64]:
    """Each label's place in `classes`, or -1. A number is a name, never a place in a list."""
    known = {label_key(name): index for index, name in enumerate(classes)}
    keys = [label_key(label) for label in labels]
    numbers = {int(key) for key in keys if _is_class_number(key)}
    numbered = {int(key) for key in known if _is_class_number(key)}
    kit = {
        int(n): known[key]
        for n, name in CARDS["thumos14"].class_ids.items()
        if (key := name.lower()) in known
    }
    if numbers and kit and not numbered:
        numbered = set(map(int, CARDS["thumos14"].class_ids))
        known |= {str(number): index for number, index in kit.items()}
        if max(numbers) <= len(numbered) and not numbers <= numbered:
            raise UserError(
                f"{path}: the classes {examples(sorted(numbers))} look like places in a list. "
                "Write class names, or THUMOS14's own numbers (7 BaseballPitch, 9 BasketballDunk)."
            )
    _refuse_shifted(path, numbers, numbered)
    return np.array([known.get(key, -1) for key in keys], np.int64)


def _is_class_number(key: str) -> bool:
    return key.isdecimal() and len(key) < 10


def _refuse_shifted(path: Path, numbers: set[int], numbered: set[int]) -> None:
    if len(numbers) < _TELLING_CLASSES or numbers <= numbered:
        return
    if any({number + shift for number in numbers} <= numbered for shift in (-1, 1)):
        raise UserError(
            f"{path}: the class numbers ({examples(sorted(numbers))}) are off by one from the "
            f"truth's ({examples(sorted(numbered))}). Number the classes as the truth does."
        )


def report_unmatched(
    path: Path,
    what: str,
    names: Sequence[str],
    unmatched: NDArray[np.bool_],
    codes: NDArray[np.int64],
    truth: Collection[str],
    consequence: str,
    mend: str = "",
) -> None:
    """An error if no detection matches, else a note. `unmatched` and `codes` refer to `names`."""
    strays = codes[unmatched[codes]]
    if not len(strays):
        return
    shown = examples(repr(names[code]) for code in np.flatnonzero(np.bincount(strays)).tolist())
    if len(strays) == len(codes):
        raise UserError(
            f"{path}: no detection's {what} is in the truth. The file has {shown}; the truth has "
            f"{examples(map(repr, truth))}. Use the same names in both, and the right subset."
            f"{mend}"
        )
    note(
        f"{path}: {len(strays):,} of {len(codes):,} detections have a {what} that is not in the "
        f"truth ({shown}); they {consequence}."
    )


def refuse_misspelt(path: Path, what: str, strays: Iterable[str], unmet: Collection[str]) -> None:
    """A name that the truth lacks, while one of the truth's that differs only in form is unmet."""
    by_form = {_form(name): name for name in unmet}
    for stray in strays:
        if meant := by_form.get(_form(stray)):
            raise UserError(
                f"{path}: the truth has no {what} {stray!r}, and its {meant!r} has no detections. "
                "Spell them alike."
            )


def _form(name: str) -> str:
    """Without folders, a file's suffix, letter case and punctuation."""
    return word_of(re.sub(r"^.*[/\\]|\.[a-z]\w{1,3}$", "", name))


def check_seconds(
    path: Path,
    found: Detections,
    durations: Floats,
    last_ends: Floats,
    lengths: Floats,
    stated: bool = False,
) -> None:
    """Refuse times that are evidently not seconds.

    `durations` and `last_ends` (of the last instance) follow `found.video_names`, with NaN where
    unknown; `lengths` are those of the truth's instances. A unit that the user has `stated`
    outranks the weakest sign.
    """
    if not len(found.video):
        return
    middle, duration = found.start / 2 + found.end / 2, durations[found.video]
    if np.isfinite(duration).any():
        limit, late, fact = duration, middle > 1.5 * duration, "lasts"
    else:
        # A video can go on long after its last instance, so the lengths must be out as well.
        limit, fact = last_ends[found.video], "has its last instance end at"
        late = middle > 2 * limit
        late &= np.median(found.end - found.start) > 5 * np.median(lengths)
    judged = np.isfinite(limit).sum()
    if late.sum() > judged / 2:
        row = late.argmax()
        raise UserError(
            f"{path}: the times look like frames or milliseconds, not seconds. {late.sum():,} of "
            f"{judged:,} detections lie far past the end, such as {found.start[row]:g} to "
            f"{found.end[row]:g} in {found.video_names[found.video[row]]}, which {fact} "
            f"{limit[row]:g} s. Convert them to seconds, or give their unit, such as:"
            + lines_to_write(_likely_unit(found.end - found.start), predictions=True)
        )
    if len(middle) >= _TELLING_DETECTIONS and found.end.max() <= 1 < np.median(lengths) / 2:
        raise UserError(
            f"{path}: every time is at most 1, like a fraction of the video. "
            "Convert them to seconds."
        )
    if (outside := (found.start > duration).sum()) > judged / 10 and not stated:
        raise UserError(
            f"{path}: {outside:,} of {judged:,} detections start past their video's end. Check "
            "their frame rate and unit or, if they are seconds, write:"
            + lines_to_write({"time_unit": "seconds"}, predictions=True)
        )


def check_truth_seconds(
    path: Path, videos: Mapping[str, Video], found: Detections, ids: Sequence[str], stated: bool
) -> None:
    """Refuse a truth whose times are evidently not seconds from the start of the video.

    Its own durations are proof. The detections are only evidence, which a `stated` unit outranks.
    `ids` follow `found.video_names`.
    """
    ends = np.full(len(ids), np.nan)
    np.fmax.at(ends, found.video, found.end)
    last_ends = dict(zip(ids, ends.tolist(), strict=True))
    rows = [
        (*instance[:2], video.duration or np.nan, last_ends.get(name, np.nan))
        for name, video in videos.items()
        for instance in video.instances
    ]
    start, end, duration, last_end = np.array(rows, np.float64).T
    late, fact = start / 2 + end / 2 > 1.5 * duration, "past the end of their video"
    if late.sum() <= np.isfinite(duration).sum() * (0.5 if stated else _MOST_LATE):
        detected = np.isfinite(last_end)
        if stated or not detected.any() or found.end.max() <= 1:
            return
        start, end, last_end = start[detected], end[detected], last_end[detected]
        late, fact = _unlike_detections(start, end, last_end, found)
        if late.sum() <= len(late) / 2:
            return
    row = late.argmax()
    raise UserError(
        f"{path}: the truth's times are not seconds from the start of the video. {late.sum():,} "
        f"of {len(late):,} instances lie {fact}, such as {start[row]:g} to {end[row]:g}. If they "
        f"are frames, milliseconds or minutes, give their unit, such as:"
        + lines_to_write(_likely_unit(end - start))
    )


def _likely_unit(lengths: Floats) -> dict[str, object]:
    """Only an example for a message: few instances last for a thousand frames."""
    is_long = np.median(lengths) > 1000
    return {"time_unit": "milliseconds"} if is_long else {"time_unit": "frames", "fps": 25}


def _unlike_detections(
    start: Floats, end: Floats, last_end: Floats, found: Detections
) -> tuple[NDArray[np.bool_], str]:
    """The instances that are on another scale than the detections, and how."""
    length = np.median(found.end - found.start)
    if len(end) > 2 and end.max() <= 1 < length / 2:
        return end <= 1, "below 1, like fractions of the video"
    # One or two instances can simply be missed, unless they are their detections, magnified.
    scale = end.max() / found.end.max()
    magnified = len(end) > 2 or np.isclose(found.start * scale, start[end.argmax()], 0.05).any()
    longer = np.median(end - start) > 3 * length
    # Times of day have the right lengths, but none is in the first hour.
    suspect = (longer and magnified) or start.min() > 3600
    return (start / 2 + end / 2 > 2 * last_end) & suspect, "far past every detection in their video"
