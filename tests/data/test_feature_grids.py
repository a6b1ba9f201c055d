"""A card's time grid, and its check against the annotations."""

import pytest

from fpad_bench.common.errors import UserError


@pytest.mark.parametrize(
    ("card", "fps", "grid"),
    [
        ({"stride_frames": 12, "window_frames": 24}, 24, (0.5, 1)),
        ({"stride_frames": 8, "fps": 16}, 24, (0.5, 0.5)),
        ({"stride_frames": 15}, "", (0.5, 0.5)),
        ({"stretched": True}, "", (0.5, 0.5)),
    ],
)
def test_grids(own, card, fps, grid):
    own.annotate(fps=fps)
    own.save(own.arrays(), **card)
    assert own.features().grid("d") == pytest.approx(grid, rel=0.01)


def test_duration_falls_back_on_the_rows(own):
    own.annotate(durations=[("a", ""), ("yoga_flow", "")])
    own.save(own.arrays(durations=[("a", 18), ("yoga_flow", 30)]), stride_seconds=0.5)
    assert own.features().duration("yoga_flow") == 30


@pytest.mark.parametrize(
    ("card", "fps", "message"),
    [
        ({"stride_frames": 4, "window_frames": 16}, 32, r"implied stride is 0\.49\d s \(16 frames"),
        ({"stride_frames": 4}, "", r"implied stride is 0\.49\d s, or 15 frames"),
        ({"stride_seconds": 2}, "", r"implied stride is 0\.5 s"),
        ({"stride": 4}, "", "Did you mean stride_seconds or stride_frames"),
        ({"stride_seconds": 0.5, "window_frames": 16}, "", "exactly one time grid"),
        ({"stride_seconds": 0.5, "format_version": 2}, "", "Upgrade"),
        ({"preset": "tsp-thumos14"}, "", "T × 512"),
        ({}, "", r"Write .*features\.json"),
    ],
)
def test_a_wrong_card_is_refused(own, card, fps, message):
    own.annotate(fps=fps)
    own.save(own.arrays(), **card)
    with pytest.raises(UserError, match=message):
        own.features()


@pytest.mark.parametrize("stride", [0.5, 0.6, 1])
def test_a_stride_that_nothing_confirms_needs_durations(own, stride):
    own.annotate([("a", ""), ("b", "")])
    own.save(own.arrays(durations=[("a", 20), ("b", 20)]), stride_seconds=stride)
    with pytest.raises(UserError, match=r"no durations.* also fit one of 0\.45 s"):
        own.features()


def test_the_features_of_one_cut_off_video_among_many_are_refused(own):
    durations = [(f"clip{number}", 20) for number in range(60)]
    own.annotate(durations)
    own.save(own.arrays(durations=[("clip0", 9), *durations[1:]]), stride_seconds=0.5)
    with pytest.raises(UserError, match=r"clip0\.npy: covers 9\.0 s.* reach 18\.0 s"):
        own.features()


def test_one_duration_among_many_videos_refutes_a_stride(own):
    names = [f"clip{number}" for number in range(20)]
    own.annotate([(name, 20 if name == "clip0" else "") for name in names])
    own.save(own.arrays(durations=[(name, 20) for name in names]), stride_seconds=1)
    with pytest.raises(UserError, match=r"implied stride is 0\.5 s"):
        own.features()
