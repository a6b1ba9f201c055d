"""A track and a metric from outside the package are run, verified and reported."""

import json
import re
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np
import pytest

from fpad_bench import UserError, catalogue, load_results, make_report, run, verify_report
from fpad_bench.metrics.kinds import MetricKind, declare_metric
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.protocol.episodes import draw_episodes
from fpad_bench.protocol.tracks import Track, declare_track
from fpad_bench.report import build
from fpad_bench.results.record import rescore
from tests.declaring import forget_later
from tests.report.conftest import blank_figures  # noqa: F401


def recall(matched, classes):
    truth, hits = matched.truth, matched.hits
    labels = matched.offered[truth.video, truth.label]
    found = np.zeros((classes, len(THRESHOLDS)))
    np.add.at(found, (labels[hits.truth], hits.threshold), 1)
    instances = np.bincount(labels, minlength=classes)
    return found / np.where(instances, instances, np.nan)[:, None]


def among_the_last_three(novel, query_videos, support_videos, spec):
    return draw_episodes(sorted(novel)[-3:], query_videos, support_videos, spec)


RECALL = MetricKind(name="recall", meaning="is the share of instances found", per_class=recall)


def track():
    return Track(
        name="two-way",
        description="Tell two of three classes apart.",
        draw=f"{__name__}:among_the_last_three",
        ways=2,
        episodes=30,
        shots=(1,),
        seeds=(0,),
        metrics=("episode", "recall"),
        tiou=(0.3, 0.4, 0.5, 0.6, 0.7),
    )


def test_a_track_and_a_metric_of_ones_own(tiny, tmp_path, monkeypatch, blank_figures):  # noqa: F811
    forget_later(monkeypatch)
    monkeypatch.setattr(build, "figure_files", blank_figures)
    declare_metric(RECALL)
    declare_track(track())
    run("blind", track="two-way", **tiny)
    result, path = run("sliding-window", track="two-way", **tiny)
    errors, scores = result.analysis.errors, result.metrics["recall"]
    assert scores.at(0.5) == pytest.approx(1 - errors.missed / errors.instances, abs=0.05)
    assert (result.track, len(scores.per_class), rescore(path)) == ("two-way", 3, result.metrics)
    assert result.score == result.metrics.episode.mean_over((0.3, 0.4, 0.5, 0.6, 0.7))
    row = load_results(path).iloc[0]
    assert (row.score, row.recall) == (result.score, scores.at(0.5))

    out = tmp_path / "site"
    make_report(tiny["out"], out)
    table = out / "tables/tiny-marks-two-way/leaderboard_1shot_own.json"
    first, second = json.loads(table.read_text())["rows"]
    assert (first["method"], second["rank"]) == ("sliding-window", 2)
    assert first["episode avg 0.3:0.7 low"] < result.score < first["episode avg 0.3:0.7 high"]
    assert first["recall avg 0.3:0.7"] == pytest.approx(row["recall@0.3:0.7"])
    page = (out / "index.html").read_text()
    assert "Tell two of three" in page
    assert RECALL.meaning in page
    found = verify_report(tiny["out"], out)
    assert (found.problems, found.rescored) == ([], 2)

    document = json.loads(path.read_text())
    stored = document["metrics"]["others"]["recall"]
    for values in (stored["map"], *stored["per_class"].values()):
        values[0] /= 2
    path.write_text(json.dumps(document))
    assert "metrics.recall is not what its predictions" in verify_report(path).problems[0]


def test_entry_points_declare_for_every_process(monkeypatch):
    forget_later(monkeypatch, load_again=True)
    point = EntryPoint("recall", f"{__name__}:RECALL", "fpad_bench.metrics")
    found = {point.group: [point]}
    monkeypatch.setattr("importlib.metadata.entry_points", lambda group: found.get(group, []))
    assert catalogue().metrics["recall"] == RECALL.meaning
    with pytest.raises(UserError, match="cannot rank"):
        Track(name="a", description="", ways=2, episodes=9, metrics=("recall",))


def test_the_manuals_example_runs(new_user, monkeypatch):
    forget_later(monkeypatch)
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[-1], names := {})
    assert names["result"].track == "two-way"
    assert 0 < names["result"].metrics["recall"].at(0.5) < 1
