import numpy as np

from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.toy.drawing import Act, draw
from fpad_bench.data.toy.folder import toy_folder
from fpad_bench.data.toy.motions import ALIASES, CLASSES, MOTIONS
from fpad_bench.data.video.frames import Framing, frame_times, read_frames


def test_toy_is_an_ordinary_synthetic_data_set_whose_truth_fits_its_frames():
    toy = load_dataset("toy", toy_folder().parent)
    assert toy.card.synthetic
    assert toy.classes == sorted(CLASSES)
    assert not toy.dropped
    for video in list(toy.test.values())[::3]:
        times = frame_times(0, video.duration, 8)
        light = read_frames(toy.folder / f"videos/{video.id}.mp4", times, Framing(8, 8))
        for start, end, label in video.instances:
            if label == "Fading":
                assert light[int(4 * (start + end))].mean() < 0.9 * light[int(8 * start)].mean()


def test_only_aliases_move_alike():
    clips = {name: draw([Act(0, 16, name)], 16, np.random.default_rng(0)) for name in MOTIONS}
    assert all(np.array_equal(clips[alias], clips[name]) for alias, name in ALIASES.items())
    assert len({clip.tobytes() for clip in clips.values()}) == len(MOTIONS) - len(ALIASES)


def test_toy_runs_without_setup(cli, tmp_path):
    words = "run", "--model", "blind", "--dataset", "toy", "--episodes", 5, "--out", tmp_path
    for more in ((), ("--queries", "training")):
        status, out, _ = cli(*words, *more)
        assert (status, "(synthetic)" in out) == (0, True)
