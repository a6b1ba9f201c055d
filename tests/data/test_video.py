from fractions import Fraction

import av
import numpy as np
import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.data.video.frames import Framing, frame_times, read_frames, video_duration

SMALL = Framing(16, side=16)


def grey(index):
    return np.full((32, 48, 3), 20 + 5 * index, np.uint8)


def numbers(frames):
    return np.round((frames.mean((1, 2, 3)) - 19) / 5).astype(int).tolist()


def write(path, frames, milliseconds=None, rotation=0, options=None):
    with av.open(str(path), "w", options=options or {}) as container:
        codec = "mpeg4" if path.suffix == ".avi" else "libx264"
        stream = container.add_stream(codec, 10, {"g": "7", "crf": "8", "qmax": "2"})
        stream.height, stream.width = frames[0].shape[:2]
        if milliseconds:
            stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, picture in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts = milliseconds[index] if milliseconds else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".ts", ".mov"])
def test_frames_come_by_time_from_any_start(tmp_path, suffix):
    path = write(tmp_path / f"at 12:30{suffix}", [grey(index) for index in range(40)])
    assert video_duration(path) == pytest.approx(4, abs=0.01)
    assert numbers(read_frames(path, frame_times(0, 4, 5), SMALL)) == list(range(0, 40, 2))
    for first in (3, 7, 20, 38):
        times = frame_times(first / 10, first / 10 + 0.2, 20)
        assert numbers(read_frames(path, times, SMALL)) == [first, first, first + 1, first + 1]
    assert numbers(read_frames(path, [9], SMALL)) == [39]


def test_variable_frame_rate(tmp_path):
    stamps = [0, 20, 40, 60, 1000, 1100, 3000, 3050]
    path = write(tmp_path / "phone.mp4", [grey(index) for index in range(8)], stamps)
    assert numbers(read_frames(path, frame_times(0, 3.1, 2), SMALL)) == [0, 3, 4, 5, 5, 5, 6]
    assert numbers(read_frames(path, [2.5], SMALL)) == [5]


@pytest.mark.parametrize("framing", [SMALL, Framing(16, 20)])
@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_rotated_video_reads_like_the_upright_one(tmp_path, degrees, framing):
    upright = np.zeros((48, 32, 3), np.uint8)
    upright[:18, :12] = 255
    stored = np.ascontiguousarray(np.rot90(upright, -degrees // 90))
    plain = read_frames(write(tmp_path / "plain.mp4", [upright] * 2), [0], framing)
    turned = read_frames(write(tmp_path / "r.mp4", [stored] * 2, rotation=degrees), [0], framing)
    assert np.abs(plain.astype(int) - turned).mean() < 2


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
@pytest.mark.parametrize("damage", ["cut off", "empty", "text"])
def test_a_damaged_file_is_named(tmp_path, suffix, damage):
    noise = list(np.random.default_rng(0).integers(0, 255, (40, 32, 48, 3), np.uint8))
    path = write(tmp_path / f"bad{suffix}", noise, options={"movflags": "faststart"})
    whole = path.read_bytes()
    path.write_bytes({"cut off": whole[: len(whole) // 2], "empty": b"", "text": b"404"}[damage])
    with pytest.raises(UserError, match=f"bad{suffix}: damaged"):
        read_frames(path, frame_times(0, video_duration(path), 10), SMALL)


def test_packed_b_frames_keep_their_order(real_data):
    path = real_data / "video/ucf101/HandstandPushups/v_HandStandPushups_g01_c01.avi"
    times = frame_times(0, video_duration(path), 25)
    frames = read_frames(path, times, SMALL)
    assert len({frame.tobytes() for frame in frames}) >= len(frames) - 1
    assert np.array_equal(read_frames(path, times[40:], SMALL), frames[40:])
