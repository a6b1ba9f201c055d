"""Puts rows on the time line, and catches a declared grid that the arrays contradict."""

from pathlib import Path
from statistics import median
from typing import NamedTuple

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.data.features.card import CARD_FILE, FeatureCard
from fpad_bench.data.records import Grid, Video

_DURATION_TOLERANCE = 0.02
# The published releases hold a few videos that were cut or re-encoded after they were annotated.
_TOLERATED_SHARE, _TOLERATED_IN_A_RELEASE = 0.02, 0.1
_PLAUSIBLE_FPS = (10, 65)
BSN = "bsn-activitynet"


class Timed(NamedTuple):
    place: str
    video: Video
    rows: int
    width: int
    grid: Grid


def covered(grid: Grid, rows: int) -> float:
    return (rows - 1) * grid.stride + grid.window


def grid(source: Path, card: FeatureCard, video: Video, rows: int) -> Grid:
    if card.stride_seconds:
        return Grid(card.stride_seconds, card.window_seconds or card.stride_seconds)
    if card.stride_frames:
        frames = Grid(card.stride_frames, card.window_frames or card.stride_frames)
        fps = card.fps or video.fps
        if not fps and video.duration:
            # On average, half a stride of frames is left over after the last window.
            fps = (covered(frames, rows) + (frames.stride - 1) / 2) / video.duration
        if fps:
            return Grid(frames.stride / fps, frames.window / fps)
    elif video.duration:
        span = (video.feature_span or 1) if card.preset == BSN else 1
        return Grid(video.duration * span / rows, video.duration * span / rows)
    wanted = "duration" if card.stretched else "frame rate or duration"
    raise UserError(
        f"{source}: the time grid needs the {wanted} of video {video.id}. Add a table with the "
        f"columns video, duration and fps to the annotations, or stride_seconds to {CARD_FILE}."
    )


def check(source: Path, card: FeatureCard, timed: list[Timed]) -> None:
    if card.stretched:
        if card.preset == BSN and not any(each.video.feature_span for each in timed):
            note(
                f"{source}: BSN's rows end a little before their video. For the exact span, add "
                "its video_info_new.csv to the annotations."
            )
        return
    _check_frame_rate(source, card, timed)
    is_known = card.preset or "weights" in card.details
    if not is_known and not any(each.video.duration for each in timed):
        _check_reach(source, timed)
    _check_padding(source, card, timed)
    misfits = [each for each in timed if not _fits(each, each.rows)]
    if len(misfits) > (_TOLERATED_IN_A_RELEASE if card.preset else _TOLERATED_SHARE) * len(timed):
        raise UserError(_diagnosis(card, misfits, len(timed)))
    # A few durations among many videos still settle the stride.
    known = sum(bool(each.video.duration) for each in timed)
    refuting = [each for each in misfits if each.video.duration]
    if len(refuting) > known / 2:
        raise UserError(_diagnosis(card, refuting, known))
    for each in () if card.preset else misfits:
        if covered(each.grid, each.rows) < each.video.annotated_until - _slack(each):
            raise UserError(
                f"{each.place}: covers {covered(each.grid, each.rows):.1f} s, but the annotations "
                f"reach {each.video.annotated_until:.1f} s. Was its video cut off? Extract it from "
                "the whole video, or delete the file so that the video counts as missing."
            )
    if misfits:
        note(
            f"{source}: the features of {len(misfits):,} videos do not span the annotated time: "
            f"{examples(each.video.id for each in misfits)}."
        )


def _check_reach(source: Path, timed: list[Timed]) -> None:
    """Without durations, only an instance at a video's very end shows that the stride is right.

    A preset's stride is known, and so is that of the features that `extract` wrote.
    """
    reach = max((_length(one.video) / covered(one.grid, one.rows) for one in timed), default=1)
    if reach < 1 - _DURATION_TOLERANCE:
        stride = median(each.grid.stride for each in timed)
        raise UserError(
            f"{source}: the annotations give no durations, so the stride of {stride:.3g} s "
            f"cannot be checked. They would also fit one of {stride * reach:.3g} s, and a wrong "
            "stride ruins every score. Add a table with the columns video and duration, in "
            "seconds, to the annotations."
        )


def _check_padding(source: Path, card: FeatureCard, timed: list[Timed]) -> None:
    """OpenTAD's own releases have a row for every stride. Fewer rows mean unpadded windows."""
    if not (card.preset or "").startswith("opentad") or card.window_frames != card.stride_frames:
        return
    known = [each for each in timed if each.video.duration and each.video.fps]
    lacking = [_length(each.video) / each.grid.stride - each.rows for each in known]
    if known and median(lacking) > 2:
        raise UserError(
            f"{source}: the videos have {median(lacking):.0f} rows fewer than in {card.preset}, so "
            "these windows seem to begin at frame 0, and not to be centred near it. Give the "
            f"release's preset, or its true window_frames, in {CARD_FILE}."
        )


def _length(video: Video) -> float:
    return video.duration or max(instance.end for instance in video.instances)


def _fits(timed: Timed, rows: int) -> bool:
    """Without a duration, the rows only have to reach the last instance."""
    excess, slack = covered(timed.grid, rows) - _length(timed.video), _slack(timed)
    return excess >= -slack and (excess <= slack or not timed.video.duration)


def _slack(timed: Timed) -> float:
    return _DURATION_TOLERANCE * _length(timed.video) + timed.grid.window + timed.grid.stride


def _implied_stride(timed: Timed) -> float:
    overhang = timed.grid.window - timed.grid.stride
    return max(_length(timed.video) - overhang, 0) / timed.rows


def _diagnosis(card: FeatureCard, misfits: list[Timed], total: int) -> str:
    first = misfits[0]
    if all(each.video.duration and _fits(each, each.width) for each in misfits):
        return (
            f"{first.place}: is {first.rows} × {first.width}, and the video's duration fits the "
            "columns, so the array looks like C × T. Transpose it to T × C."
        )
    implied = f"{median(map(_implied_stride, misfits)):.3g} s"
    declared = f"{first.grid.stride:.3g} s"
    if card.stride_frames:
        ratio = median(_implied_stride(each) / each.grid.stride for each in misfits)
        implied += f" ({card.stride_frames * ratio:.0f} frames)"
        declared += f" ({card.stride_frames:g} frames)"
    stated = first.video.duration is not None
    return (
        f"{first.place}: {first.rows:,} rows at the declared stride of {declared} cover "
        f"{covered(first.grid, first.rows):.1f} s, but the "
        f"{'video lasts' if stated else 'annotations reach'} {_length(first.video):.1f} s. "
        f"{len(misfits):,} of {total:,} videos disagree so; their implied stride is "
        f"{'' if stated else 'at least '}{implied}. Correct the stride in {CARD_FILE}, "
        "and check the annotations' durations, and that their times are seconds."
    )


def _check_frame_rate(source: Path, card: FeatureCard, timed: list[Timed]) -> None:
    """A rate worked out from the rows always fits the duration, so judge the rate itself."""
    if not card.stride_frames or card.fps:
        return
    rates = [card.stride_frames / each.grid.stride for each in timed if not each.video.fps]
    if rates and not _PLAUSIBLE_FPS[0] <= (rate := median(rates)) <= _PLAUSIBLE_FPS[1]:
        raise UserError(
            f"{source}: a stride of {card.stride_frames:g} frames would mean {rate:.3g} frames a "
            f"second. The implied stride is {card.stride_frames / rate:.3g} s, or "
            f"{card.stride_frames * 30 / rate:.0f} frames at 30 a second. "
            f"Correct stride_frames, or give fps, in {CARD_FILE}."
        )
