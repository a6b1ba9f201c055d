"""Opening a video file, and how long its picture really lasts."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from fpad_bench.common.errors import UserError
from fpad_bench.data.hashes import file_state

MOST_MISSING_SECONDS = 0.5
# In a broadcast stream, FFmpeg too takes a longer gap for a new clock.
_LONGEST_GAP_SECONDS = 10
# Durations enter episodes, so a header that is right to about a frame is taken as it stands.
_AGREEING_SECONDS = 0.1
_EMPTY_TAIL = bytes(256)
# A playlist saved under a video's name must not reach the network. FLV's metadata has its size.
_OPTIONS = {"protocol_whitelist": "file", "flv_full_metadata": "1"}
# Before version 19, av refuses a file whose title or other metadata is not UTF-8.
_LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
_ATTACHED = av.stream.Disposition.attached_pic
_STILLS = ("mjpeg", "png", "bmp", "webp")


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        with av.open(str(path.absolute()), "r", options=_OPTIONS, **_LENIENT) as container:
            yield container, _picture_of(path, container)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise damaged(path, str(error.strerror).lower()) from error


def _picture_of(path: Path, container: InputContainer) -> av.VideoStream:
    """Never the cover art, which is an attached picture or a track of its own."""
    streams = [one for one in container.streams.video if not one.disposition & _ATTACHED]
    if not streams:
        raise damaged(path, "it has no moving picture")
    best = container.streams.best("video")
    return min(streams, key=lambda one: (_is_still(one), one is not best))


def _is_still(stream: av.VideoStream) -> bool:
    return getattr(stream.codec_context, "name", "") in _STILLS


def damaged(path: Path, reason: str) -> UserError:
    return UserError(f"{path}: damaged, or not a video ({reason}). Replace or re-encode it.")


def origin_of(container: InputContainer) -> float:
    """The timestamp that a player shows as 0, in seconds."""
    return (container.start_time or 0) / av.time_base


def usual_step(stream: av.VideoStream) -> float:
    return 1 / float(stream.guessed_rate or 25)


def has_presentation_times(container: InputContainer) -> bool:
    """AVI stores only the times of decoding, and a raw stream none. FFmpeg's guesses are off."""
    return container.format.name != "avi" and container.start_time is not None


def may_be_joined(container: InputContainer) -> bool:
    """Whether files of this format still play when they are joined byte by byte."""
    return av.format.Flags.ts_discont in av.format.Flags(container.format.flags)


def video_duration(path: Path) -> float:
    """Where the last frame ends, in seconds. Headers can be wrong in both directions."""
    return _measured(path, file_state(path))


@lru_cache(maxsize=256)
def _measured(path: Path, state: tuple[int, ...]) -> float:
    with opened(path) as (container, stream):
        end = 0.0
        if "mp4" in container.format.name and len(stream.index_entries):
            # MP4 has a full index, so its last frames are found without reading the others.
            container.seek(stream.index_entries[-1].timestamp, stream=stream)
            end = _last_end(path, container, stream)
            if not end:
                container.seek(stream.index_entries[0].timestamp, stream=stream)
        end = end or _last_end(path, container, stream)
        if not end:
            raise damaged(path, "it has no frames")
        declared = _declared_end(container, stream)
        if declared and abs(declared - end) < _AGREEING_SECONDS:
            return declared
        declared = declared or (container.duration or 0) / av.time_base
        if end < declared - MOST_MISSING_SECONDS and _is_cut_off(path, stream):
            raise damaged(path, f"it stops at {end:.1f} s of {declared:.1f} s")
        return end


def _last_end(path: Path, container: InputContainer, stream: av.VideoStream) -> float:
    """From the packets that are left, without decoding them; 0 if there are none."""
    origin, unit, step = origin_of(container), float(stream.time_base or 0), usual_step(stream)
    is_timed, is_joinable = has_presentation_times(container), may_be_joined(container)
    last, end = -math.inf, 0.0
    for packet in container.demux(stream):
        if not packet.size or packet.is_discard:
            continue
        stamp = packet.pts if is_timed else packet.dts
        time = end if stamp is None else stamp * unit - origin
        # No frame that is stored before a key frame is shown after it.
        starts_over = packet.is_keyframe and time < last - MOST_MISSING_SECONDS
        if starts_over or (is_joinable and end and time > end + _LONGEST_GAP_SECONDS):
            raise UserError(
                f"{path}: its timestamps {'start over' if starts_over else 'jump'} at {end:.1f} s, "
                "as in files that were joined. Re-encode it."
            )
        if time > last:
            last, end = time, time + ((packet.duration or 0) * unit or step)
        else:
            # Lengths are stored in the order of decoding, so a reordered frame has another's.
            end = min(end, last + step)
    return round(end, 6)


def _declared_end(container: InputContainer, stream: av.VideoStream) -> float | None:
    # FFmpeg shortens the duration of an AVI file that was cut off, but not its frame count.
    ticks = stream.duration if has_presentation_times(container) else stream.frames
    if ticks and stream.time_base:
        return float(((stream.start_time or 0) + ticks) * stream.time_base) - origin_of(container)
    return None


def _is_cut_off(path: Path, stream: av.VideoStream) -> bool:
    """Whether bytes are missing too, which tells a broken download from a wrong header."""
    with path.open("rb") as file:
        promised = _promised_bytes(file)
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - len(_EMPTY_TAIL), 0))
        never_filled = file.read() == _EMPTY_TAIL
    indexed = max((entry.pos + entry.size for entry in stream.index_entries), default=0)
    if "flv" in stream.container.format.name:
        indexed = int(stream.container.metadata.get("filesize", indexed))
    return never_filled or max(promised, indexed) > size


def _promised_bytes(file: BinaryIO) -> int:
    """The file's size as its own structure gives it, for AVI, Matroska and ASF; else 0."""
    head = file.read(4096)
    if head.startswith(b"RIFF"):
        end = 0
        while head.startswith(b"RIFF") and head[4:8] != b"\xff" * 4:
            end = file.seek(end + 8 + int.from_bytes(head[4:8], "little"))
            head = file.read(8)
        return end
    if head.startswith(b"\x1aE\xdf\xa3") and (at := head.find(b"\x18S\x80g") + 4) > 4:
        width = 9 - head[at].bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[at : at + width]) & unknown
        return 0 if length == unknown else at + width + length
    if head.startswith(b"0&\xb2u") and (at := head.find(b"\xa1\xdc\xab\x8c")) > 0:
        return int.from_bytes(head[at + 40 : at + 48], "little")
    return 0
