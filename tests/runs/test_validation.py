"""What a method can do inside `train`: hold out base data, validate, and log."""

import numpy as np
import pandas as pd
import pytest
import torch

from fpad_bench import Method, Setup, UserError, hold_out, run
from fpad_bench.methods.sliding_window import SlidingWindow
from fpad_bench.protocol.tracks import TRACKS
from tests import tiny_video
from tests.runs.test_what_methods_see import spy_on
from tests.tiny import BASE, CLASSES, NOVEL


class Spy(Method):
    """On `tiny`, it reads each class's column, and so is nearly always right."""

    def __init__(self):
        self.tasks = []

    def detect(self, task):
        self.tasks.append(task)
        rows, times = [], task.query.centres
        for label, name in enumerate(task.class_names):
            marked = task.query.features[:, CLASSES.index(name)] == 1
            edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
            rows += [(times[start], times[end - 1], label, 1) for start, end in edges]
        return rows


def marks(clips):
    """The noise in the last column tells rows apart."""
    return {value for clip in clips for value in clip.features[:, -1].tolist()}


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("track", TRACKS)
def test_validation_touches_no_novel_class_and_nothing_that_is_trained_on(tiny, track, classes):
    if TRACKS[track].episodes is None:
        del tiny["episodes"]
    data, *_ = spy_on(tiny | {"track": track}, uses_text=True)
    training, validation = hold_out(data, classes=classes, episodes=20)
    spy = Spy()
    assert validation.score(spy) > 0.8
    queries = [task.query for task in spy.tasks]
    supports = [clip for task in spy.tasks for shots in task.supports for clip in shots]
    novel_columns = [CLASSES.index(name) for name in NOVEL]
    assert max(clip.features[:, novel_columns].max() for clip in queries + supports) < 0.5
    assert bool(supports) != TRACKS[track].is_zero_shot
    assert len(validation) == 100 or track != "one-way"

    offered = {name for task in spy.tasks for name in task.class_names}
    asked = {BASE[label] for label in validation.classes}
    assert offered == (set(BASE) if TRACKS[track].offers_base else asked)
    assert set(training.class_names) == set(BASE) - (asked if classes else set())
    assert training.classes == len(BASE) - classes
    for video in training.videos:
        for segment, label in zip(video.segments, video.labels, strict=True):
            column = CLASSES.index(training.class_names[label])
            assert video.clip.cut(*segment).features[:, column].min() == 1

    def origins(clips):
        seen, pairs = marks(clips), zip(data.videos, data.origins, strict=True)
        return {origin for video, origin in pairs if marks([video.clip]) & seen}

    assert origins(video.clip for video in training.videos) == set(training.origins)
    assert not origins(queries) & (origins(supports) | set(training.origins))
    assert len(set(data.origins)) < len(data.videos)


def test_the_time_of_a_held_out_class_is_cut_from_training(tiny):
    data, *_ = spy_on(tiny)
    shared = [
        video._replace(segments=np.array([[0, 5], [10, 15.0]]), labels=np.array([0, 1]))
        for video in data.videos
        if video.clip.duration == 40
    ]
    training, _ = hold_out(data._replace(videos=shared, origins=None), classes=[0])
    assert {(one.clip.duration, *one.segments[0]) for one in training.videos} == {(35, 5, 10)}


def test_validation_is_the_same_each_time_and_refuses_what_it_cannot_give(tiny):
    data, *_ = spy_on(tiny)
    settings = SlidingWindow.Settings(
        scales=(1,), step=0.5, scale_penalty=0, nms=0.3, text_seconds=1
    )
    method = SlidingWindow(settings, Setup())
    scores = [hold_out(data, episodes=10, seed=seed)[1].score(method) for seed in (0, 0, 1)]
    assert scores[0] == scores[1] != scores[2]
    for options in ({"classes": 3}, {"classes": [7]}, {"videos": 1}, {"shots": 99}):
        with pytest.raises(UserError, match=r"hold.out"):
            hold_out(data, **options)


def test_validation_on_raw_video_shows_no_novel_frame(tmp_path):
    options = tiny_video.write(tmp_path / "data") | {"out": tmp_path / "out"}
    data, *_ = spy_on(options, inputs=("features", "video"))
    blue = []

    class Watcher(Method):
        def detect(self, task):
            for clip in [task.query, *(shots[0] for shots in task.supports)]:
                blue.append(clip.frames_at(np.linspace(-9, 30, 80), (4, 4))[..., 2].max())
            return []

    assert hold_out(data, episodes=3)[1].score(Watcher(None, Setup())) == 0
    assert len(blue) >= 9 and max(blue) < 100


class Logging(Method):
    training_files = ()

    def train(self, data):
        for step in range(1, 4):
            self.log(step, loss=torch.tensor(1 / step, requires_grad=True))
            if step >= 2:
                self.log(np.int64(step), **{"held, out": np.float32(step)})
        self.log(1, loss=7)

    def detect(self, task):
        return []


def test_logged_values_reach_the_csv_and_tensorboard(tiny, tmp_path):
    from tensorboard.backend.event_processing.event_file_loader import EventFileLoader

    path = run(Logging, tensorboard=tmp_path / "curves", **tiny).path
    text = 'step,loss,"held, out"\n1,7,\n2,0.5,2\n3,0.33333,3\n'
    assert path.with_suffix(".training.csv").read_text() == text
    (file,) = (tmp_path / "curves").rglob("events*")
    events = [
        (e.step, one.tag) for e in EventFileLoader(str(file)).Load() for one in e.summary.value
    ]
    assert events[:3] == [(1, "loss"), (2, "loss"), (2, "held, out")]


def test_a_resumed_training_keeps_only_the_rows_before_it(tmp_path):
    for steps, value in (((1, 2, 3, 4), 0), ((3,), 1)):
        method = Method(None, Setup(log=tmp_path / "log.csv"))
        for step in steps:
            method.log(step, loss=value)
    assert pd.read_csv(tmp_path / "log.csv").to_numpy().tolist() == [[1, 0], [2, 0], [3, 1]]
    with pytest.raises(UserError, match="single numbers"):
        method.log(4, loss=np.zeros(2))
