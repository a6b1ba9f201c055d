import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import fpad_bench
from fpad_bench import Method, UserError, load_dataset, load_split, run
from fpad_bench.results.record import load_record
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from fpad_bench.splits.base_time import base_pieces
from fpad_bench.sweeps.plan import read_plan
from tests.runs.test_what_methods_see import spy_on
from tests.tiny import BASE, CLASSES, NOVEL, as_words


def own(tiny, track):
    return tiny | {"track": track, "episodes": 30 if track == "one-way" else None}


def test_one_way_has_a_thousand_queries_with_the_class_and_four_thousand_without(new_user):
    workload = prepare(RunSpec(model="blind", dataset="thumos14", track="one-way")).workload
    episodes = workload.episodes
    assert (workload.split.name, episodes.offered.shape) == ("common_action", (5000, 1))
    assert np.unique(episodes.truth.video).tolist() == list(range(1000))
    assert episodes.spec.board_track == "one-way"
    trained = {one.label for piece in workload.pieces for one in piece.instances}
    assert len(trained) == 16
    assert trained.isdisjoint({"SoccerPenalty", "TennisSwing", *workload.split.novel})


def test_positives_are_scored_as_a_run_without_the_negatives(tiny):
    both = run("sliding-window", **own(tiny, "one-way")).result
    alone = run("sliding-window", negatives=0, **own(tiny, "one-way")).result
    assert (both.episodes.negatives, both.track, alone.metrics.positives) == (120, "custom", None)
    assert both.metrics.positives == alone.metrics.pooled
    blind = run("blind", **own(tiny, "one-way")).result.metrics
    assert blind.pooled.at(0.3) < blind.positives.at(0.3) / 2


@pytest.mark.parametrize("track", ["one-way", "zero-shot"])
def test_training_holds_no_novel_time_or_name(tiny, track):
    training, tasks, _ = spy_on(own(tiny, track), uses_text=True)
    assert training.class_names == BASE
    assert {name for task in tasks for name in task.class_names} == set(NOVEL)
    columns = [CLASSES.index(name) for name in NOVEL]
    assert max(video.clip.features[:, columns].max() for video in training.videos) < 0.5


def test_zero_shot_asks_each_video_with_a_novel_class_once_and_gives_no_support(new_user):
    options = {"dataset": "thumos14", "track": "zero-shot"}
    training, tasks, record = spy_on(options, zero_shot=True)
    split, test = load_split("thumos14", "zero_shot_75_25_0"), load_dataset("thumos14").test
    holders = [name for name, v in test.items() if {i.label for i in v.instances} & {*split.novel}]
    assert record.queries == holders
    assert all(task.supports == [[]] * 5 and task.class_names is None for task in tasks)
    assert (training.class_vectors.shape, tasks[0].class_vectors.shape) == ((15, 128), (5, 128))
    assert training.class_vectors.base is None
    assert not (training.class_vectors[:, None] == tasks[0].class_vectors).all(axis=2).any()
    pieces = base_pieces(load_dataset("thumos14").training.values(), split.base)
    assert sum(len(video.labels) for video in training.videos) <= sum(len(p[3]) for p in pieces)


def test_a_class_name_lies_nearest_to_its_own_instances(new_user):
    spec = RunSpec(model="sliding-window", dataset="thumos14", track="zero-shot")
    job = prepare(spec)
    features, sums = fpad_bench.open_features("thumos14"), np.zeros((15, 128))
    for piece in job.workload.pieces:
        for start, end, label in piece.instances:
            rows = features.load(piece.video)[int(start / 0.4) : int(end / 0.4) + 1]
            sums[job.workload.split.base.index(label)] += rows.sum(axis=0)
    means, names = sums / np.linalg.norm(sums, axis=1)[:, None], job.base_text.vectors
    assert ((names @ means.T).argmax(axis=1) == np.arange(15)).sum() >= 8


class Many(Method):
    """Over 300 detections a video, and no two with one score."""

    uses_text = True

    def detect(self, task):
        random = np.random.default_rng(task.seed)
        start = random.uniform(0, task.query.duration * 0.9, 400)
        labels = random.integers(len(task.class_names), size=400)
        return np.column_stack([start, start + 4, labels, random.random(400)])


def test_a_zero_shot_result_equals_score_on_a_plain_file(new_user):
    result, path = run(Many, "thumos14", track="zero-shot")
    record = load_record(path)
    rows = zip(*record.predictions.found, record.predictions.score, strict=True)
    lines = [f"{record.queries[v]},{a},{b},{record.classes[c]},{s}\n" for v, c, a, b, s in rows]
    assert len(lines) == 400 * len(record.queries)
    Path("found.csv").write_text("video,start,end,label,score\n" + "".join(lines))
    truth = [
        f"{video.id},{start},{end},{label}\n"
        for video in load_dataset("thumos14").test.values()
        for start, end, label in video.instances
        if label in record.classes
    ]
    Path("truth.csv").write_text("video,start,end,label\n" + "".join(truth))
    plain = fpad_bench.score("truth.csv", "found.csv", tiou=[0.3, 0.4, 0.5, 0.6, 0.7])
    assert result.score == pytest.approx(plain.average_map, abs=1e-12)
    assert result.score > 0

    written = fpad_bench.write_episodes("thumos14", "episodes.json", track="zero-shot")
    assert written.classes == record.classes
    again, _ = fpad_bench.score_episodes("episodes.json", "found.csv", name="many")
    assert (again.metrics, again.track, again.method.uses_text) == (
        result.metrics,
        "zero-shot",
        True,
    )
    assert again.analysis.replicates("ranked").mean() == pytest.approx(result.score, rel=0.3)


def test_one_way_episodes_can_be_scored_from_a_file(tiny, cli, tmp_path):
    path, options = tmp_path / "episodes.json", own(tiny, "one-way")
    assert cli("episodes", *as_words(options | {"out": path}))[0] == 0
    rows = [f"{one['id']},3,7,0,1\n" for one in json.loads(path.read_text())["episodes"]]
    (tmp_path / "mine.csv").write_text("episode,start,end,label,score\n" + "".join(rows))
    result, _ = fpad_bench.score_episodes(path, tmp_path / "mine.csv", name="a", out=tmp_path)
    assert result.episodes == run("blind", **options).result.episodes
    with pytest.raises(UserError, match="of the track one-way"):
        fpad_bench.score_episodes(path, tmp_path / "mine.csv", name="a", track="five-way")


@pytest.mark.parametrize(("declared", "status"), [(None, "unknown"), ((), "controlled")])
def test_a_text_method_brings_its_lineage(tiny, declared, status):
    method = type("Reads", (Many,), {"pretrained_on": declared})
    assert run(method, **tiny).result.leakage.status == status


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("cdc", {}, "needs supports"),
        ("sliding-window", {}, "how text maps"),
        ("blind", {"shots": 5}, "Leave out"),
        ("blind", {"track": "two-way"}, "no track"),
    ],
)
def test_what_cannot_run_zero_shot_says_why(tiny, model, options, message):
    with pytest.raises(UserError, match=message):
        run(model, **own(tiny, "zero-shot") | options)


def test_a_family_is_one_command_and_one_mean(new_user, cli):
    words = ["run", "--model=sliding-window", "--dataset=thumos14", "--split=dev", "--episodes=9"]
    status, out, _ = cli(*words, "--queries=training")
    table = fpad_bench.load_results("results")
    assert (status, sorted(table.split)) == (0, ["dev1", "dev2", "dev3"])
    assert f"{100 * table.pooled.mean():.1f} ± {100 * table.pooled.std():.1f}" in out


def test_a_plan_takes_tracks_and_families(tmp_path):
    (plan := tmp_path / "plan.toml").write_text(
        'methods = "blind"\ndatasets = "thumos14"\n[[grid]]\ntrack = "one-way"\n'
        '[[grid]]\ntrack = "zero-shot"\nsplits = "zero_shot_50_50"'
    )
    expected = ["common_action", *(f"zero_shot_50_50_{number}" for number in range(10))]
    assert [spec.split for spec in read_plan(plan)] == expected


def test_a_clip_can_go_to_another_process(tiny):
    clip = spy_on(tiny)[0].videos[0].clip.cut(1, 5)
    assert np.array_equal(pickle.loads(pickle.dumps(clip)).features, clip.features)


@pytest.mark.parametrize("track", ["five-way", "one-way", "zero-shot"])
@pytest.mark.parametrize("queries", ["test", "training"])
def test_your_own_data_set_starts_from_its_first_random_split(tiny, track, queries):
    spec = RunSpec(model="blind", dataset="tiny", data=tiny["data"], track=track, queries=queries)
    assert spec.splits == ["randomSplit1"]


def test_open_vocabulary_offers_every_class_in_every_video_and_hides_which_are_novel(new_user):
    options = {"dataset": "thumos14", "track": "open-vocabulary"}
    training, tasks, record = spy_on(options, uses_text=True, zero_shot=True)
    split, test = load_split("thumos14", "zero_shot_75_25_0"), load_dataset("thumos14").test
    assert record.queries == sorted(test)
    assert all(task.class_names == sorted(split.classes) for task in tasks)
    assert (training.class_names, len(training.class_vectors)) == (split.base, 15)
    assert training.class_vectors.base is None
    assert len(record.truth.video) == sum(len(video.instances) for video in test.values())


def test_open_vocabulary_trains_on_no_novel_time_or_name(tiny):
    training, tasks, _ = spy_on(own(tiny, "open-vocabulary"), uses_text=True)
    assert (training.class_names, tasks[0].class_names) == (BASE, CLASSES)
    columns = [CLASSES.index(name) for name in NOVEL]
    assert max(video.clip.features[:, columns].max() for video in training.videos) < 0.5


def test_open_vocabulary_scores_each_side_as_a_plain_file_and_novel_ranks(tiny, tmp_path):
    result, path = run(Many, **own(tiny, "open-vocabulary"))
    record, metrics = load_record(path), result.metrics
    for name, (segments, *score) in {"truth": (record.truth,), "found": record.predictions}.items():
        rows = zip(*segments, *score, strict=True)
        lines = [[record.queries[v], a, b, record.classes[c], *s] for v, c, a, b, *s in rows]
        header = ["video", "start", "end", "label", "score"][: len(lines[0])]
        text = "".join(",".join(map(str, line)) + "\n" for line in [header, *lines])
        (tmp_path / f"{name}.csv").write_text(text)
    plain = fpad_bench.score(
        tmp_path / "truth.csv", tmp_path / "found.csv", tiou=result.ranking_tiou
    )
    for side, classes in (("all", CLASSES), ("base", BASE), ("novel", NOVEL)):
        expected = np.mean([plain.per_class[name] for name in classes])
        assert metrics[side].mean_over(result.ranking_tiou) == pytest.approx(expected, abs=1e-12)
    assert result.score == pytest.approx(expected) != 0
    assert result.analysis.replicates("ranked").mean() == pytest.approx(result.score, rel=0.3)
    assert (fpad_bench.rescore(path), fpad_bench.verify_report(path).problems) == (metrics, [])
