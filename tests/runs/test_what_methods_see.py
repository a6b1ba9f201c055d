import dataclasses
import json

import numpy as np
import pytest

from fpad_bench import Clip, Method, UserError, run
from fpad_bench.results.record import load_record
from tests.tiny import BASE, CLASSES, NOVEL, annotations, as_words


def spy_on(options, **attributes):
    seen = {"tasks": []}

    class Spy(Method):
        def train(self, data):
            seen["training"] = data

        def detect(self, task):
            seen["tasks"].append(task)
            return []

    path = run(type("Spy", (Spy,), attributes), **options).path
    return seen["training"], seen["tasks"], load_record(path)


def leaves(thing):
    if isinstance(thing, Clip):
        yield from leaves([getattr(thing, field.name) for field in dataclasses.fields(thing)])
    elif isinstance(thing, list | tuple):
        for item in thing:
            yield from leaves(item)
    else:
        yield thing


def test_training_holds_no_novel_time(tiny):
    training, _, _ = spy_on(tiny)
    novel_columns = [CLASSES.index(name) for name in NOVEL]
    assert training.classes == len(BASE)
    assert any(video.clip.duration < 30 for video in training.videos)
    for video in training.videos:
        assert video.clip.features[:, novel_columns].max() < 0.5
        assert video.clip.features.base is None
        beyond = video.clip.cut(-100, 100).features_at(np.linspace(-100, 200, 900))
        assert beyond[:, novel_columns].max() < 0.5


def test_training_keeps_whole_base_instances_in_place_and_drops_cut_ones(tiny):
    training, _, _ = spy_on(tiny)
    whole = []
    for video in annotations().values():
        cuts = [one["segment"] for one in video["annotations"] if one["label"] in NOVEL]
        for one in video["annotations"]:
            start, end = one["segment"]
            untouched = all(end <= first or last <= start for first, last in cuts)
            if video["subset"] == "training" and one["label"] in BASE and untouched:
                whole.append(end - start)
    lengths = np.concatenate([np.diff(video.segments)[:, 0] for video in training.videos])
    assert sorted(lengths) == pytest.approx(sorted(whole))
    for video in training.videos:
        for segment, label in zip(video.segments, video.labels, strict=True):
            assert video.clip.cut(*segment).features[:, label].min() == 1


def test_nothing_that_a_method_gets_names_a_class_or_a_video(tiny):
    training, tasks, _ = spy_on(tiny)
    for leaf in leaves([training, tasks]):
        assert (
            leaf is None
            or callable(leaf)
            or isinstance(leaf, int | float | np.ndarray)
            or leaf == "five-way"
        )
    assert not any(name in repr([training, tasks]) for name in CLASSES)
    assert not any(isinstance(leaf, np.ndarray) for leaf in leaves(tasks))


def test_supports_are_trimmed_and_a_text_method_gets_their_names(tiny):
    training, tasks, _ = spy_on(tiny | {"shots": 2}, uses_text=True)
    assert training.class_names == BASE
    for task in tasks:
        assert task.query.duration == 40
        for name, clips in zip(task.class_names, task.supports, strict=True):
            assert [clip.features[:, CLASSES.index(name)].min() for clip in clips] == [1, 1]


def test_development_queries_were_not_trained_on(tiny):
    training, tasks, record = spy_on(tiny | {"queries": "training", "episodes": 300})
    assert all(name.startswith("training_") for name in record.queries)
    trained_on = {value for video in training.videos for value in video.clip.features[:, -1]}
    assert not any(trained_on & set(task.query.features[:, -1]) for task in tasks)


def test_a_method_without_inputs_gets_no_features(tiny):
    training, tasks, _ = spy_on(tiny, inputs=())
    for clip in (training.videos[0].clip, tasks[0].query, tasks[0].supports[0][0]):
        with pytest.raises(AttributeError, match="no features"):
            _ = clip.features


class Remembers(Method):
    asked = 0

    def detect(self, task):
        self.asked += 1
        return [(0, 1, 0, self.asked)]


class MarksItsQuery(Method):
    def encode_query(self, clip):
        return []

    def encode_support(self, clip):
        return []

    def detect(self, task):
        marked = [task.query, *(shots[0] for shots in task.supports)]
        for one in marked:
            one.append(None)
        return [(0, 1, 0, sum(map(len, marked)))]


class ShiftsItsQuery(Method):
    def encode_query(self, clip):
        return clip.features

    def detect(self, task):
        rows = task.query
        rows -= task.supports[0][0].features.mean(axis=0)
        return [(0, 1, 0, rows.sum())]


class ShiftsASupport(Method):
    def encode_support(self, clip):
        return clip.features

    def detect(self, task):
        for shots in task.supports:
            shots[0] -= 1
        return [(0, 1, 0, sum(shots[0].sum() for shots in task.supports))]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("method", [Remembers, MarksItsQuery, ShiftsItsQuery, ShiftsASupport])
def test_learning_across_episodes_is_refused(tiny, method, seed):
    with pytest.raises(UserError, match="may keep nothing"):
        run(method, seed=seed, **tiny | {"episodes": 16})
    assert not list(tiny["out"].rglob("*.json"))


def answering(rows):
    return type("Fixed", (Method,), {"detect": lambda self, task: rows})


def test_only_the_best_300_rows_are_kept(tiny):
    record = load_record(run(answering([(0, 1, 0, n) for n in range(400)]), **tiny).path)
    assert record.predictions.score.min() == 100
    assert len(record.predictions.score) == 300 * 30


@pytest.mark.parametrize(
    "rows",
    [
        [(0, 1, 5, 1)],
        [(0, 1, 0.5, 1)],
        [(2, 1, 0, 1)],
        [(0, 1, 0, np.nan)],
        [0, 1, 0, 1],
        None,
        "x",
    ],
)
def test_a_malformed_answer_is_an_error(tiny, rows):
    with pytest.raises(UserError, match="`detect` returned"):
        run(answering(rows), **tiny)


def test_the_episode_file_holds_no_label_and_no_novel_time(tiny, cli, tmp_path):
    path = tmp_path / "episodes.json"
    assert cli("episodes", *as_words(tiny | {"out": path}))[0] == 0
    document, database = json.loads(path.read_text()), annotations()
    assert {tuple(episode) for episode in document["episodes"]} == {("id", "query", "supports")}
    assert not any(f'"{name}"' in path.read_text() for name in CLASSES)
    for piece in document["training"]:
        for one in database[piece["video"]]["annotations"]:
            start, end = one["segment"]
            outside = end <= piece["start"] or start >= (piece["end"] or np.inf)
            assert one["label"] in BASE or outside
