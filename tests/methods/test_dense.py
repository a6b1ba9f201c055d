"""`dense` as a whole, trained on synthetic videos in which each class has its own column."""

import numpy as np
import pytest
import torch

from fpad_bench.common.errors import UserError
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.dense.calibration import BaseEpisodes
from fpad_bench.methods.dense.method import Dense
from fpad_bench.methods.dense.supports import BaseSupports, look_of
from fpad_bench.methods.method import Setup
from fpad_bench.metrics.segments import tiou
from fpad_bench.protocol.views import Clip, Rows, Task, TrainingSet, TrainingVideo

WIDTH, STRIDE, BASE = 16, 0.4, 4
NOVEL, RIVAL = 5, 6
NAMES = np.eye(WIDTH, dtype=np.float32) + 0.3


def video(label, seconds, seed):
    """Three instances of about `seconds`. Every activity also shows in the last column."""
    rng = np.random.default_rng(seed)
    start = (np.array([1, 5, 9]) + rng.random(3)) * seconds
    segments = np.column_stack([start, start + rng.uniform(0.7, 1.4, 3) * seconds])
    times = np.arange(STRIDE / 2, 13 * seconds, STRIDE)
    inside = ((segments[:, :1] < times) & (times < segments[:, 1:])).any(axis=0)
    rows = rng.normal(0, 0.1, (len(times), WIDTH)).astype(np.float32)
    rows[:, [label, -1, -2]] += np.column_stack([inside, inside, ~inside])
    clip = Clip(13 * seconds, lambda: Rows(rows, STRIDE / 2, STRIDE))
    return TrainingVideo(clip, segments, np.full(3, label))


def nested(outer, inner, seed):
    """A long activity with two short ones inside each instance: `inner`, and a decoy."""
    whole, rng = video(outer, 12, seed), np.random.default_rng(seed)
    rows, times = whole.clip.features, whole.clip.centres
    starts = whole.segments[:, :1] + np.array([rng.permutation([1.2, 5.2]) for _ in range(3)])
    for label, start in zip((inner, 8 + seed % 4), starts.T, strict=True):
        rows[((start[:, None] < times) & (times < start[:, None] + 1.6)).any(axis=0), label] += 1
    clip = Clip(whole.clip.duration, lambda: Rows(rows, STRIDE / 2, STRIDE))
    segments = np.concatenate([whole.segments, starts[:, :1] + [0, 1.6]])
    return TrainingVideo(clip, segments, np.repeat([outer, inner], 3))


def base_data(ways=2, names=None, classes=BASE, videos=12):
    made = [video(seed % classes, 3, seed) for seed in range(videos)]
    return TrainingSet(made, classes, ways, seed=0, class_vectors=names)


def trained(data, steps=100, **settings):
    settings = settings_for(Dense, "", {"steps": steps, "batch": 6, **settings})
    method = Dense(settings, Setup("cpu", WIDTH))
    method.train(data)
    return method


@pytest.fixture(scope="module")
def method():
    return trained(base_data())


def detect(method, query, labels, seconds=3):
    examples = [video(label, seconds, 100 + label) for label in labels]
    supports = [[method.encode_support(one.clip.cut(*one.segments[0]))] for one in examples]
    return method.detect(Task(method.encode_query(query.clip), supports))


def assert_finds(rows, query, slot, overlap=0.75):
    assert rows[:3, 2].tolist() == [slot] * 3
    start, end = rows[np.argsort(rows[:3, 0]), :2].T
    assert tiou(start, end, *query.segments.T).min() > overlap


@pytest.mark.parametrize("seconds", [3, 12, 60])
def test_it_finds_instances_far_longer_than_any_that_it_trained_on(method, seconds):
    query = video(NOVEL, seconds, 50)
    assert_finds(detect(method, query, [RIVAL, NOVEL], seconds), query, slot=1)


def test_it_finds_a_short_instance_inside_a_long_one_and_the_long_one_too():
    videos = [nested(seed % 2, 2 + seed // 2 % 2, seed) for seed in range(12)]
    method = trained(TrainingSet(videos, BASE, ways=2, seed=0), steps=150)
    query, example = nested(RIVAL, NOVEL, 50), nested(RIVAL, NOVEL, 51)
    supports = [[method.encode_support(example.clip.cut(*example.segments[at]))] for at in (0, 3)]
    rows = method.detect(Task(method.encode_query(query.clip), supports))
    for slot, segments in enumerate(np.split(query.segments, 2)):
        assert_finds(rows[rows[:, 2] == slot], query._replace(segments=segments), slot, 0.5)

    # The networks themselves must tell it from the decoy, before any scoring by likeness.
    def ranks_it_first(look):
        with method.testing():
            start, end, score, *_ = method.read_query(query.clip).proposals(np.log(1.6), look)
        is_inner = tiou(start[:, None], end[:, None], *query.segments[3:].T).max(axis=1) > 0.5
        return is_inner[np.argsort(-score)[:3]].all()

    decoy = method.encode_support(nested(RIVAL, 10, 51).clip.cut(*example.segments[3]))
    assert ranks_it_first(look_of(supports[1], method.settings))
    assert not ranks_it_first(look_of([decoy], method.settings))


def test_a_class_that_the_query_hardly_holds_is_not_searched_for(method, monkeypatch):
    query = video(NOVEL, 3, 50)
    rows = detect(method, query, [RIVAL, NOVEL])
    monkeypatch.setattr(method.settings, "least_identity", 0)
    every = detect(method, query, [RIVAL, NOVEL])
    assert set(every[:, 2]) == {0, 1}
    assert np.array_equal(rows, every[every[:, 2] == 1])


def test_many_classes_get_more_detections(method):
    query, names = method.encode_query(video(NOVEL, 12, 50).clip), np.tile(NAMES, (4, 1))
    rows = method.detect(Task(query, [[]] * len(names), class_vectors=names))
    each = np.bincount(rows[:, 2].astype(int))
    assert len(rows) > 600 and each.max() <= method.settings.proposals


def test_base_supports_come_from_videos_far_from_the_query(method):
    videos = [video(0, seconds, 0) for seconds in range(1, 13)]
    supports = BaseSupports(TrainingSet(videos, 1, ways=1, seed=0), method.trunk)
    drawn = {one.duration for one in supports.draw(0, 5, 999, np.random.default_rng(0))}
    far = videos[:4] + videos[7:]
    assert drawn == {length for one in far for length in np.diff(one.segments)[:, 0]}


def test_with_one_way_an_absent_class_scores_far_under_a_present_one():
    method, query = trained(base_data(ways=1)), video(NOVEL, 3, 50)
    present, absent = (detect(method, query, [label]) for label in (NOVEL, RIVAL))
    assert_finds(present, query, slot=0)
    assert absent[:, 3].max(initial=0) < present[2, 3] / 3


def test_it_finds_a_class_by_its_name():
    method, query = trained(base_data(names=NAMES[:BASE])), video(NOVEL, 4, 50)
    task = Task(method.encode_query(query.clip), [[], []], class_vectors=NAMES[[RIVAL, NOVEL]])
    assert_finds(method.detect(task), query, slot=1)


@torch.inference_mode()
def test_the_identity_targets_mark_the_class_that_a_query_is_like(method):
    _, identities = BaseEpisodes(base_data(), method.trunk, method.heads).examples()
    lead_in_query, is_of_class = identities.inputs[:, 1], identities.targets
    assert is_of_class.mean() == 0.5
    assert lead_in_query[is_of_class].min() > 0 > lead_in_query[~is_of_class].max()


def test_an_earlier_episode_of_a_query_changes_no_later_one(method):
    clip, example = video(NOVEL, 3, 50).clip, video(NOVEL, 3, 51).clip
    short, long = ([[method.encode_support(example.cut(3, end))]] for end in (6, 12))
    used = method.encode_query(clip)
    method.detect(Task(used, long))
    fresh = method.detect(Task(method.encode_query(clip), short))
    assert np.array_equal(method.detect(Task(used, short)), fresh)


@pytest.mark.parametrize(
    "settings",
    [
        {"phases": 0, "first_layers": 0, "second_layers": 0, "buffer_cells": 1, "proposals": 1},
        {"without": ["self_similarity", "second_look", "length", "other_scales", "similarity"]},
        {"without": ["support_cues", "whole_query"], "train_shots": 0},
        {"without": ["mirroring", "reweighting"], "most_width": 8, "train_shots": 3},
    ],
)
def test_one_base_video_and_the_least_settings_still_give_detections(settings):
    method = trained(base_data(classes=1, videos=1), steps=2, least_identity=0, **settings)
    rows = detect(method, video(NOVEL, 3, 50), [NOVEL, RIVAL])
    assert len(rows) and np.isfinite(rows).all()


@pytest.mark.parametrize("name", ["embedding_scale", "context_layers"])
def test_a_setting_that_it_would_ignore_is_refused(name):
    with pytest.raises(UserError, match=f"unknown field `{name}`"):
        settings_for(Dense, "", {name: 1})
