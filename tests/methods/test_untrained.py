"""`blind` and `sliding-window`, from supports and from class names."""

import numpy as np
import pytest

from fpad_bench.methods import sliding_window
from fpad_bench.methods.blind import Blind
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.method import Setup
from fpad_bench.methods.sliding_window import SlidingWindow
from fpad_bench.protocol.views import Clip, Rows, Task, TrainingSet, TrainingVideo


def made(kind, **settings):
    return kind(settings_for(kind, "", settings), Setup())


def clip(values, stride=0.5):
    rows = Rows(np.array(values, np.float32), stride / 2, stride)
    return Clip(len(values) * stride, lambda: rows)


def two_events(stride=0.5):
    """Column 0 from 4 to 7 s, column 1 from 12 to 15 s, and column 2 elsewhere."""
    times = np.arange(0, 20, stride) + stride / 2
    first, second = abs(times - 5.5) < 1.5, abs(times - 13.5) < 1.5
    return clip(np.column_stack([first, second, ~(first | second)]), stride)


def best_of_each_label(rows):
    return np.array([rows[rows[:, 2] == label][0] for label in np.unique(rows[:, 2])])


@pytest.mark.parametrize("stride", [0.5, 0.125])
@pytest.mark.parametrize("names", [1, 2])
def test_sliding_window_finds_named_classes_without_training(names, stride):
    method = made(SlidingWindow, step=1 / 3)
    task = Task(method.encode_query(two_events(stride)), [[]] * names)
    rows = method.detect(task._replace(class_vectors=5 * np.eye(names, 3, dtype=np.float32)))
    assert best_of_each_label(rows) == pytest.approx(
        np.array([[4, 7, 0, 1], [12, 15, 1, 1]][:names])
    )


def test_a_window_scores_its_cosine_minus_the_penalty_for_its_scale():
    method = made(SlidingWindow, scales=[2], scale_penalty=0.5, step=1, nms=1)
    query = method.encode_query(clip([[3, 0], [0, 4], [1, 0], [1, 0]]))
    rows = method.detect(Task(query, [[method.encode_support(clip([[2, 0]]))]]))
    penalty = 0.5 * np.log(2) ** 2
    assert rows == pytest.approx(np.array([[1, 2, 0, 1 - penalty], [0, 1, 0, 0.6 - penalty]]))


def test_scoring_windows_in_blocks_changes_no_detection(monkeypatch):
    rng, method = np.random.default_rng(0), made(SlidingWindow)
    supports = [[method.encode_support(clip(rng.random((rows, 8))))] for rows in (4, 4, 9)]
    task = Task(method.encode_query(clip(rng.random((90, 8)))), supports)
    at_once = method.detect(task)
    monkeypatch.setattr(sliding_window, "_VALUES_AT_ONCE", 24)
    assert np.array_equal(method.detect(task), at_once)


def test_without_supports_blind_offers_every_class_the_usual_place_of_an_instance():
    method = made(Blind, jitter=0, imagined=40)
    places = [[10, 20]] * 3 + [[60, 90]]
    videos = [TrainingVideo(Clip(100), np.array([one], float), np.array([0])) for one in places]
    method.train(TrainingSet(videos, classes=1, ways=2, seed=0))
    rows = method.detect(Task(Clip(200), [[], []], class_vectors=np.eye(2)))
    expected = [[20, 40, 0, 0.75], [120, 180, 0, 0.25], [20, 40, 1, 0.75], [120, 180, 1, 0.25]]
    assert rows == pytest.approx(np.array(expected))


@pytest.mark.parametrize(("classes", "rows"), [(5, 300), (20, 800)])
def test_windows_by_name_get_room_for_each_class(classes, rows):
    rng = np.random.default_rng(0)
    values, names = (rng.normal(size=(count, 8)).astype(np.float32) for count in (2000, classes))
    method = SlidingWindow(settings_for(SlidingWindow, "", {}), Setup())
    query = method.encode_query(Clip(2000, lambda: Rows(values, 0.5, 1)))
    assert len(method.detect(Task(query, [[]] * classes, class_vectors=names))) == rows
