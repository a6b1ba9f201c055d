"""Frames by timestamp, upright and scaled, decoded one at a time."""

import itertools
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from fpad_bench.common.errors import UserError

Frames = NDArray[np.uint8]

# Containers round timestamps, Matroska to the millisecond.
_ROUNDING = 1e-3
_MOST_MISSING_SECONDS = 0.5


class Framing(NamedTuple):
    """Scale to `height` × `width`, then keep the middle `side` × `side`.

    Without a width the shape is kept, and `height` is that of the shorter edge. Without a side
    nothing is cut off.
    """

    height: int
    width: int = 0
    side: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        """A frame's rows and columns; the columns are 0 where they depend on the video."""
        return (self.side, self.side) if self.side else (self.height, self.width)


def video_duration(path: Path) -> float:
    with _opened(path) as (container, stream):
        declared = _declared_end(container, stream)
        if declared is not None:
            return declared
        # Matroska gives one length for sound and picture, and a live recording none.
        ends: dict[int, float] = {}
        for packet in container.demux():
            if packet.pts is not None and packet.time_base:
                end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                ends[packet.stream.index] = max(end, ends.get(packet.stream.index, end))
        if stream.index not in ends:
            raise _damaged(path, "no frame has a timestamp")
        _check_complete(path, max(ends.values()), (container.duration or 0) / av.time_base)
        return ends[stream.index] - _origin(container)


def frame_times(start: float, end: float, fps: float) -> NDArray[np.float64]:
    """The ticks of a clock that runs from `start` to just before `end`; at least one."""
    return start + np.arange(max(1, math.ceil((end - start) * fps - 1e-6))) / fps


def read_frames(path: Path, times: Iterable[float], framing: Framing) -> Frames:
    """`stream_frames` as one array: time × row × column × RGB."""
    return np.stack(list(stream_frames(path, times, framing)))


def stream_frames(
    path: Path, times: Iterable[float], framing: Framing, resample: int | None = None
) -> Iterator[Frames]:
    """The picture that a player shows at each of the rising `times`; past the end, the last."""
    scaler = VideoReformatter()
    ticks = iter(times)
    first = next(ticks)
    frames = _timed_frames(path, first)
    shown = next(frames)[1]
    coming, picture = next(frames, None), None
    for time in itertools.chain([first], ticks):
        while coming and coming[0] <= time + _ROUNDING:
            shown, picture = coming[1], None
            coming = next(frames, None)
        if picture is None:
            if shown.is_corrupt:
                raise _damaged(path, f"the frame at {time:.1f} s is corrupt")
            picture = _framed(shown, framing, scaler, resample)
        yield picture


def _timed_frames(path: Path, start: float) -> Iterator[tuple[float, av.VideoFrame]]:
    """Frames with their times, from one that is no later than `start`; never empty."""
    # Where there is no index a seek may land late, so step back until it does not.
    for target in (start, start - 15, 0):
        frames = _decode(path, target)
        first = next(frames, None)
        if first and (first[0] <= start + _ROUNDING or target <= 0):
            yield first
            yield from frames
            return
    raise _damaged(path, "it has no frames")


def _decode(path: Path, target: float) -> Iterator[tuple[float, av.VideoFrame]]:
    with _opened(path) as (container, stream):
        stream.thread_count = 1
        origin, unit = _origin(container), float(stream.time_base or 0)
        usual_step = 1 / float(stream.guessed_rate or 25)
        if target > 0:
            container.seek(int((origin + target) / unit), stream=stream)
        # AVI stores no presentation times, and FFmpeg's guesses at them come out of order.
        is_avi = container.format.name == "avi"
        end = None
        for frame in container.decode(stream):
            stamp = frame.dts if is_avi else frame.pts
            if stamp is None and end is None and target > 0:
                return
            time = (end or 0.0) if stamp is None else stamp * unit - origin
            end = time + (frame.duration * unit or usual_step)
            yield time, frame
        if end is not None:
            _check_complete(path, end, _declared_end(container, stream) or 0)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        # A playlist saved under a video's name must not reach the network.
        options = {"protocol_whitelist": "file"}
        with av.open(str(path.absolute()), options=options, metadata_errors="ignore") as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream):
                raise _damaged(path, "it has no picture")
            yield container, stream
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise _damaged(path, str(error.strerror).lower()) from error


def _origin(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base


def _declared_end(container: InputContainer, stream: av.VideoStream) -> float | None:
    # FFmpeg shortens the duration of an AVI file that was cut off, but not its frame count.
    ticks = stream.frames if container.format.name == "avi" else stream.duration
    if not ticks or not stream.time_base:
        return None
    return float(((stream.start_time or 0) + ticks) * stream.time_base) - _origin(container)


def _check_complete(path: Path, end: float, declared: float) -> None:
    if end < declared - _MOST_MISSING_SECONDS:
        raise _damaged(path, f"it stops at {end:.1f} s of {declared:.1f} s")


def _damaged(path: Path, reason: str) -> UserError:
    return UserError(f"{path}: damaged, or not a video ({reason}). Replace or re-encode it.")


def _framed(
    frame: av.VideoFrame, framing: Framing, scaler: VideoReformatter, resample: int | None
) -> Frames:
    turns = round(frame.rotation / 90)
    if not framing.width:
        scale = framing.height / min(frame.height, frame.width)
        # Image processors round down.
        whole = round if resample is None else lambda edge: int(edge + 1e-9)
        height, width = whole(frame.height * scale), whole(frame.width * scale)
    elif turns % 2:
        height, width = framing.width, framing.height
    else:
        height, width = framing.height, framing.width
    if resample is None:
        scaled = scaler.reformat(
            frame, width, height, "rgb24", interpolation="AREA", threads=1
        ).to_ndarray()
    else:
        image = Image.fromarray(scaler.reformat(frame, format="rgb24", threads=1).to_ndarray())
        scaled = np.asarray(image.resize((width, height), resample))
    upright = np.rot90(scaled, turns)
    if framing.side:
        top, left = ((edge - framing.side) // 2 for edge in upright.shape[:2])
        upright = upright[top : top + framing.side, left : left + framing.side]
    return upright.astype(np.uint8, "C")
