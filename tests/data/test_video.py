import hashlib
import shutil
import struct
import time
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from fpad_bench.common.errors import UserError
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.video import hashes
from fpad_bench.data.video.files import find_videos
from fpad_bench.data.video.frames import Framing, frame_times, read_frames, video_duration
from fpad_bench.protocol.sources.video import VideoSource

# One set of options serves every encoder here.
pytestmark = pytest.mark.filterwarnings("ignore:.*did not use these options")
SMALL = Framing(16, side=16)
CODECS = {".avi": "mpeg4", ".wmv": "wmv2", ".mpg": "mpeg2video", ".m2v": "mpeg2video"}
PLAIN = ("libx264", {"bf": "0"})
B_FRAMES = {"bf": "2", "b_strategy": "0", "x264-params": "b-adapt=0:scenecut=0"}


def grey(index):
    return np.full((32, 48, 3), 20 + 5 * index, np.uint8)


def numbers(frames):
    return np.round((frames.mean((1, 2, 3)) - 19) / 5).astype(int).tolist()


def write(path, frames, milliseconds=None, matrix=None, options=None, codec=None, aspect=1):
    with av.open(str(path), "w", options=options or {}) as container:
        quality = {"g": "7", "crf": "8", "qmax": "2"}
        name, tuning = codec or (CODECS.get(path.suffix, "libx264"), {})
        stream = container.add_stream(name, 10, quality | tuning)
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        if milliseconds:
            stream.codec_context.time_base = Fraction(1, 1000)
        if matrix:
            a, b, c, d = (65536 * entry for entry in matrix)
            stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        for index, picture in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts = milliseconds[index] if milliseconds else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        *((one, None) for one in (".mp4", ".mkv", ".avi", ".mov", ".flv", ".wmv", ".mpg", ".h264")),
        *((one, ("libx264", B_FRAMES)) for one in (".mp4", ".avi", ".ts")),
        (".avi", ("mpeg4", B_FRAMES)),
        (".m2v", None),
    ],
)
def test_frames_come_by_time_from_any_start(tmp_path, suffix, codec):
    path = write(tmp_path / f"at 12:30{suffix}", [grey(index) for index in range(40)], codec=codec)
    assert video_duration(path) == pytest.approx(4, abs=0.01)
    assert numbers(read_frames(path, frame_times(0, 4, 5), SMALL)) == list(range(0, 40, 2))
    for first in (3, 6, 7, 8, 20, 38):
        times = frame_times(first / 10, first / 10 + 0.2, 20)
        assert numbers(read_frames(path, times, SMALL)) == [first, first, first + 1, first + 1]
    assert numbers(read_frames(path, [9], SMALL)) == [39]


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        (".ts", ("mpeg4", {"g": "60", "sc_threshold": "1000000000"})),
        (".mpg", ("mpeg2video", {"g": "4", "bf": "2", "qmin": "31", "qmax": "31"})),
    ],
)
def test_a_seek_without_an_index_gives_the_same_pictures(tmp_path, suffix, codec):
    texture = np.random.default_rng(0).integers(256, size=(8, 16, 3), dtype=np.uint8)
    frames = [np.roll(texture.repeat(4, 0).repeat(4, 1), index, 1) for index in range(40)]
    path, times = write(tmp_path / f"a{suffix}", frames, codec=codec), frame_times(0, 4, 5)
    alone = [read_frames(path, [time], SMALL)[0] for time in times]
    assert np.array_equal(alone, read_frames(path, times, SMALL))


@pytest.mark.parametrize(("suffix", "count"), [(".mp4", 20), (".mkv", 20), (".mp4", 0)])
def test_cover_art_is_not_the_video(tmp_path, suffix, count):
    """With no frames, the file is a song."""
    kinds = av.stream.Disposition
    with av.open(str(path := tmp_path / f"a{suffix}"), "w") as container:
        cover = container.add_stream("mjpeg", 10, width=256, height=256, pix_fmt="yuvj420p")
        cover.disposition = (kinds.default if count else kinds.attached_pic).value
        if count:
            stream = container.add_stream("libx264", 10, width=48, height=32)
            frames = [av.VideoFrame.from_ndarray(grey(index), "rgb24") for index in range(count)]
        else:
            stream = container.add_stream("aac", 8000, layout="mono")
            frames = [av.AudioFrame.from_ndarray(np.zeros((1, 8000), "f4"), "fltp", "mono")]
            frames[0].sample_rate = 8000
        container.mux(cover.encode(av.VideoFrame.from_ndarray(grey(40), "rgb24")))
        for frame in [*frames, None]:
            container.mux(stream.encode(frame))
    if count:
        assert (video_duration(path), numbers(read_frames(path, [1], SMALL))) == (2, [10])
    else:
        with pytest.raises(UserError, match="no moving picture"):
            video_duration(path)


def test_an_flv_that_is_cut_off_between_two_frames(tmp_path):
    path = write(tmp_path / "a.flv", [grey(index) for index in range(40)], codec=PLAIN)
    with av.open(path) as container:
        middle = list(container.demux())[20].pos
    path.write_bytes(path.read_bytes()[:middle])
    with pytest.raises(UserError, match=r"stops at 2\.0 s"):
        video_duration(path)


def test_a_title_that_is_not_utf_8(tmp_path):
    path = write(tmp_path / "a.avi", [grey(index) for index in range(20)])
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xe9\xff\xe9f"))
    assert video_duration(path) == 2


def test_variable_frame_rate(tmp_path):
    stamps = [0, 20, 40, 60, 1000, 1100, 3000, 3050]
    path = write(tmp_path / "phone.mp4", [grey(index) for index in range(8)], stamps)
    assert numbers(read_frames(path, frame_times(0, 3.1, 2), SMALL)) == [0, 3, 4, 5, 5, 5, 6]
    assert numbers(read_frames(path, [2.5], SMALL)) == [5]


def test_an_avi_with_b_frames_and_dropped_frames(tmp_path):
    ticks = [*range(10), 20, 30, *range(35, 40)]
    with av.open(str(path := tmp_path / "gaps.avi"), "w") as container:
        stream = container.add_stream("libx264", 10, B_FRAMES | {"crf": "8"}, width=48, height=32)
        for tick in ticks:
            frame = av.VideoFrame.from_ndarray(grey(tick), "rgb24")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    assert numbers(read_frames(path, [0.1, 1.9, 2, 3.4, 3.9], SMALL)) == [1, 9, 20, 30, 39]


def test_frames_go_on_past_the_length_in_the_header(tmp_path):
    stamps = [*range(0, 3000, 100), 4000, 6000, 8000, 10000]
    frames = [grey(index) for index in range(34)]
    path = write(tmp_path / "screen.mp4", frames, stamps, codec=("libx264", B_FRAMES))
    with av.open(path) as container:
        assert container.duration < 9 * av.time_base
    assert video_duration(path) == pytest.approx(10.1, abs=0.1)
    assert [numbers(read_frames(path, [time], SMALL))[0] for time in (5, 9, 10)] == [30, 32, 33]


@pytest.mark.parametrize("factor", [0.5, 3])
@pytest.mark.parametrize(
    ("suffix", "fields"),
    [
        (".mp4", [(b"mvhd", 20, ">I"), (b"tkhd", 24, ">I"), (b"mdhd", 20, ">I")]),
        (".avi", [(b"avih", 24, "<I"), (b"strh", 40, "<I")]),
        (".mkv", [(b"\x44\x89\x88", 3, ">d")]),
    ],
)
def test_a_wrong_length_in_the_header_of_a_whole_file(tmp_path, suffix, fields, factor):
    frames = [grey(index) for index in range(40)]
    path = write(tmp_path / f"a{suffix}", frames, options={"use_editlist": "0"}, codec=PLAIN)
    content = bytearray(path.read_bytes())
    for name, offset, layout in fields:
        at = content.index(name) + offset
        (length,) = struct.unpack_from(layout, content, at)
        struct.pack_into(layout, content, at, int(length * factor))
    path.write_bytes(content)
    assert video_duration(path) == pytest.approx(4, abs=0.01)
    assert numbers(read_frames(path, [3.5, 9], SMALL)) == [35, 39]


@pytest.mark.parametrize(
    ("suffix", "later", "fault"),
    [
        (".mpg", 0, "start over"),
        (".mkv", 0, "start over"),
        (".ts", 0, "start over"),
        (".ts", 90_000, "jump"),
    ],
)
def test_joined_files_are_refused(tmp_path, suffix, later, fault):
    frames = [grey(index) for index in range(20)]
    first = write(tmp_path / f"a{suffix}", frames)
    stamps = later and [*range(later, later + 2000, 100)]
    second = write(tmp_path / f"b{suffix}", frames, stamps)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    for read in (video_duration, lambda path: read_frames(path, [1, 3], SMALL)):
        with pytest.raises(UserError, match=f"a{suffix}: its timestamps {fault}"):
            read(first)


# A display matrix's (a, b, c, d), and how a picture that it shows upright is stored.
ORIENTATIONS = {
    (0, -1, 1, 0): lambda upright: np.rot90(upright, -1),
    (0, 1, -1, 0): np.rot90,
    (-1, 0, 0, -1): lambda upright: np.rot90(upright, 2),
    (-1, 0, 0, 1): np.fliplr,
    (1, 0, 0, -1): np.flipud,
    (0, 1, 1, 0): lambda upright: upright.swapaxes(0, 1),
    (0, -1, -1, 0): lambda upright: np.rot90(upright, 2).swapaxes(0, 1),
}


@pytest.mark.parametrize("framing", [SMALL, Framing(16, 20)])
@pytest.mark.parametrize("matrix", ORIENTATIONS)
def test_a_turned_or_mirrored_video_reads_like_the_upright_one(tmp_path, matrix, framing):
    upright = np.zeros((48, 32, 3), np.uint8)
    upright[:18, :12] = 255
    stored = np.ascontiguousarray(ORIENTATIONS[matrix](upright))
    plain = read_frames(write(tmp_path / "plain.mp4", [upright] * 2), [0], framing)
    turned = read_frames(write(tmp_path / "r.mp4", [stored] * 2, matrix=matrix), [0], framing)
    assert np.abs(plain.astype(int) - turned).mean() < 2


@pytest.mark.parametrize("resample", [None, 2])
@pytest.mark.parametrize("matrix", [None, (0, 1, -1, 0)])
def test_a_square_of_wide_pixels_comes_out_square(tmp_path, matrix, resample):
    stored = np.zeros((48, 48, 3), np.uint8)
    stored[12:36, 18:30] = 255
    path = write(tmp_path / "dv.mp4", [stored] * 2, matrix=matrix, aspect=2)
    white = read_frames(path, [0], SMALL, resample)[0, ..., 0] > 128
    assert white.any(axis=0).sum() == white.any(axis=1).sum() == 8


def test_colours_that_cannot_be_converted_are_named(tmp_path):
    odd = ("libx264", {"x264-params": "colormatrix=bt2020c"})
    with pytest.raises(UserError, match=r"odd\.mp4: its colours"):
        read_frames(write(tmp_path / "odd.mp4", [grey(0)] * 2, codec=odd), [0], SMALL)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".flv", ".wmv"])
@pytest.mark.parametrize("damage", ["cut off", "never filled", "empty", "text"])
def test_a_damaged_file_is_named(tmp_path, suffix, damage):
    noise = list(np.random.default_rng(0).integers(0, 255, (40, 32, 48, 3), np.uint8))
    path = write(tmp_path / f"bad{suffix}", noise, options={"movflags": "faststart"})
    half = path.read_bytes()[: path.stat().st_size // 2]
    contents = {"cut off": half, "never filled": half + bytes(len(half) + 1), "text": b"404"}
    path.write_bytes(contents.get(damage, b""))
    with pytest.raises(UserError, match=f"bad{suffix}: damaged"):
        read_frames(path, frame_times(0, video_duration(path), 10), SMALL)


def test_a_cut_off_video_that_states_no_length_is_refused(own):
    own.annotate([("a", ""), ("b", "")])
    files = {"a": write(own.root / "a.ts", [grey(index) for index in range(40)])}
    with pytest.raises(UserError, match=r"a\.ts: lasts 4\.0 s, but its annotations reach 18"):
        VideoSource(own.load(), files)


def test_whatever_the_decoder_opens_is_a_video(tmp_path):
    ids = ["camcorder", "odd", "both", "still", "partial"]
    rows = "".join(f"{name},0,1,a,test\n" for name in ids)
    folder = tmp_path / "own" / "videos"
    folder.mkdir(parents=True)
    (folder.parent / "annotations").mkdir()
    table = "video,start,end,label,subset\nabsent,0,1,a,training\n" + rows
    (folder.parent / "annotations" / "truth.csv").write_text(table)
    video = write(tmp_path / "a.ts", [grey(index) for index in range(9)]).read_bytes()
    for name in ("camcorder.MTS", "odd.rec", "both.mp4", "both.MTS", "partial.mp4.part"):
        (folder / name).write_bytes(video)
    Image.fromarray(grey(0)).save(folder / "still.thm", "jpeg")
    (folder / "still.nfo").write_text("Some words about the video.\n" * 500)
    found = find_videos(load_dataset("own", tmp_path))
    assert sorted(path.name for path in found.values()) == ["both.mp4", "camcorder.MTS", "odd.rec"]


def test_a_remembered_hash_follows_the_content(tmp_path, monkeypatch):
    monkeypatch.setattr("fpad_bench.data.hashes._SETTLED_NS", -(10**9))
    path, other, content = tmp_path / "a.avi", tmp_path / "b.avi", bytes(1 << 20)
    path.write_bytes(content)
    before = hashes.file_hash(path)
    other.write_bytes(content[:300_000] + b"x" + content[300_001:])
    shutil.copystat(path, other)
    time.sleep(0.02)
    shutil.copy2(other, path)
    assert before != hashes.file_hash(path) == hashlib.sha256(path.read_bytes()).hexdigest()


def test_packed_b_frames_keep_their_order(real_data):
    path = real_data / "video/ucf101/HandstandPushups/v_HandStandPushups_g01_c01.avi"
    times = frame_times(0, video_duration(path), 25)
    frames = read_frames(path, times, SMALL)
    assert len({frame.tobytes() for frame in frames}) >= len(frames) - 1
    assert np.array_equal(read_frames(path, times[40:], SMALL), frames[40:])
