"""Frames by timestamp, as a player shows them, decoded one at a time."""

import math
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from fpad_bench.data.video.container import (
    MOST_MISSING_SECONDS,
    damaged,
    has_presentation_times,
    may_be_joined,
    opened,
    origin_of,
    usual_step,
    video_duration,
)
from fpad_bench.data.video.framing import Framer, Frames, Framing

__all__ = ["Frames", "Framing", "frame_times", "read_frames", "video_duration"]

# Containers round timestamps, Matroska to the millisecond.
_ROUNDING = 1e-3
# Where there is no index a seek may land late, so step back until it does not.
_STEPS_BACK_SECONDS = (0, 2, 15, 60, math.inf)
# A stream with no key frame for this long renews its picture in parts.
_HEALING_SECONDS = 30


def frame_times(start: float, end: float, fps: float) -> NDArray[np.float64]:
    """The ticks of a clock that runs from `start` to just before `end`; at least one."""
    return start + np.arange(max(1, math.ceil((end - start) * fps - 1e-6))) / fps


def read_frames(
    path: Path, times: Iterable[float], framing: Framing, resample: int | None = None
) -> Frames:
    """The picture that a player shows at each of the rising `times`; past the end, the last.

    The result is time × row × column × RGB. `resample` is the Pillow filter that scales it.
    Without one the decoder does, which is quicker.
    """
    ticks = np.fromiter(times, float).tolist()
    frames = _timed_frames(path, ticks[0])
    _, shown, pixel_aspect = next(frames)
    framed = Framer(path, shown, pixel_aspect, framing, resample)
    pictures = np.empty((len(ticks), *framed.shape, 3), np.uint8)
    coming, picture = next(frames, None), None
    for index, time in enumerate(ticks):
        while coming and coming[0] <= time + _ROUNDING:
            shown, picture = coming[1], None
            coming = next(frames, None)
        if picture is None:
            if shown.is_corrupt:
                raise damaged(path, f"the frame at {time:.1f} s is corrupt")
            picture = framed(shown)
        pictures[index] = picture
    return pictures


def _timed_frames(path: Path, start: float) -> Iterator[tuple[float, av.VideoFrame, float]]:
    """`_decode`, from a frame that is no later than `start`; never empty."""
    for back in _STEPS_BACK_SECONDS:
        frames = _decode(path, start - back)
        for first in frames:
            if start > back and first[0] > start + _ROUNDING:
                break
            # After a seek, frames before a key frame can be garbage that is not marked corrupt.
            if start <= back or first[1].key_frame or back > _HEALING_SECONDS:
                yield first
                yield from frames
                return
    raise damaged(path, "it has no frames")


def _decode(path: Path, target: float) -> Iterator[tuple[float, av.VideoFrame, float]]:
    """Each frame from near `target` on: its time, itself, and its pixels' width over height."""
    with opened(path) as (container, stream):
        if may_be_joined(container):
            video_duration(path)  # Refuses timestamps that start over, before any is trusted.
        stream.codec_context.thread_count = 1
        origin, unit, step = origin_of(container), float(stream.time_base or 0), usual_step(stream)
        pixel_aspect = float(stream.sample_aspect_ratio or 1)
        packets = container.demux(stream)
        if target > 0:
            try:
                container.seek(int((origin + target) / unit), stream=stream)
            except av.FFmpegError:
                return
            if container.format.name == "mpeg":
                # The seek lands inside a frame, whose rest takes the time of a later one. Times
                # are right again from the next packet that has its own place in the file.
                packets = dropwhile(lambda packet: packet.pos is None, islice(packets, 1, None))
        is_timed, end = has_presentation_times(container), None
        for frame in (frame for packet in packets for frame in packet.decode()):
            stamp = frame.pts if is_timed else frame.dts
            if stamp is None and end is None and target > 0:
                return
            # A time of decoding is late by the frames that the decoder holds back to reorder.
            delay = 0 if is_timed else stream.codec_context.reorder_depth * step
            time = (end or 0.0) if stamp is None else stamp * unit - origin - delay
            end = time + (frame.duration * unit or step)
            yield time, frame, pixel_aspect
    if end is not None and end < (whole := video_duration(path)) - MOST_MISSING_SECONDS:
        raise damaged(path, f"it stops at {end:.1f} s of {whole:.1f} s")
