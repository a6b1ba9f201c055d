"""The two ways back from an export: proposals, and whole-video detections."""

import json
from pathlib import Path

import numpy as np
import pytest

from fpad_bench import UserError, export_split, load_results, run, score_episodes, sweep
from fpad_bench.common.files import write_json
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.method import Setup
from fpad_bench.methods.proposals import Proposals
from fpad_bench.protocol.views import Clip, Rows, Task
from fpad_bench.runs.run import family_jobs
from fpad_bench.runs.spec import RunSpec
from tests.tiny import BASE, CLASSES, annotations


def truth(keep=lambda one: True, **changes):
    return {
        name: [one | {"score": 0.9} | changes for one in video["annotations"] if keep(one)]
        for name, video in annotations().items()
        if video["subset"] == "test"
    }


@pytest.fixture
def proposals(tiny, tmp_path):
    def options(results, file="private/mine.json", **settings):
        write_json(tmp_path / file, {"results": results})
        return tiny | {"settings": {"file": str(tmp_path / file), "name": "mine"} | settings}

    return options


@pytest.mark.parametrize("track", ["five-way", "one-way"])
def test_true_proposals_get_their_labels_and_the_result_is_self_reported(proposals, track):
    result, path = run("proposals", track=track, **proposals(truth(label="x")))
    assert result.score > 0.8
    assert (result.origin, result.method.name) == ("self-reported", "mine")
    assert (result.leakage.status, result.method.changed_settings) == ("unknown", {})
    assert "private" not in path.read_text()
    declared = proposals(truth(), pretrained_on=[])
    assert run("proposals", track=track, **declared).result.leakage.status == "controlled"


@pytest.mark.parametrize("track", ["zero-shot", "open-vocabulary"])
def test_proposals_are_labelled_by_names_too(proposals, tiny, track, monkeypatch):
    card = tiny["data"] / "tiny/features/marks/features.json"
    write_json(card, json.loads(card.read_text()) | {"text": {"encoder": "any"}})
    monkeypatch.setattr(
        "fpad_bench.runs.inputs.class_vectors",
        lambda space, folder, names: np.eye(16, dtype="f4")[list(map(CLASSES.index, names))],
    )
    assert (
        run("proposals", track=track, **proposals(truth()) | {"episodes": None}).result.score > 0.7
    )


def test_a_score_is_the_proposals_times_a_softmax_of_two_cosines():
    method = Proposals(settings_for(Proposals, "", {}), Setup())
    rows = Rows(np.array([[4, 0], [0, 1], [0, 2]], np.float32), 0.5, 1)
    # The second proposal holds no row's centre, and takes the nearest.
    query = method.encode_query(
        Clip(3, lambda: rows, None, np.array([[0, 1, 0.5], [2.1, 2.2, 0.2]]))
    )
    found = method.detect(Task(query, [[], []], class_vectors=2 * np.eye(2)))
    first, second = 1 / (1 + np.exp(-(0.9 - 0.3) / 0.1)), 1 / (1 + np.exp(-(0.4 - 0.8) / 0.1))
    expected = [0.5 * first, 0.5 * (1 - first), 0.2 * second, 0.2 * (1 - second)]
    assert found[:, 3] == pytest.approx(expected, rel=1e-4)
    assert found[:, 2].tolist() == [0, 1, 0, 1]


def test_files_do_not_split_an_entry_and_a_changed_file_meets_no_stale_result(proposals, tiny):
    first = run("proposals", **proposals(truth())).result
    options = proposals(truth(lambda one: one["segment"][0] < 20), "other.json")
    assert run("proposals", seed=1, **options).result.entry == first.entry
    assert load_results(tiny["out"]).entry.nunique() == 1
    for results, status in ((truth(), "kept"), (truth(score=0.5), "planned")):
        plan = [RunSpec.from_arguments(proposals(results) | {"model": "proposals"})]
        assert sweep(plan, out=tiny["out"], dry_run=True)[0].status == status


def test_a_trained_detector_cannot_serve_two_splits_even_as_a_copy(new_user):
    nothing = {"results": {f"video_test_{n:07}": [] for n in range(1600)}}
    for number in (1, 2, 3):
        write_json(Path(f"randomSplit{number}.json"), nothing)
    settings = {"file": "{split}.json", "name": "mine"}
    spec = RunSpec(model="proposals", dataset="thumos14", split="randomSplit", settings=settings)
    with pytest.raises(UserError, match="both randomSplit1 and randomSplit2"):
        family_jobs(spec)
    settings["trained"] = False
    assert len({job.submission.method.identity() for job in family_jobs(spec)}) == 1


def test_a_query_without_proposals_must_be_declared(proposals):
    some = {name: rows for name, rows in truth().items() if "rowing" not in name}
    with pytest.raises(UserError, match=r"says nothing about .*test_rowing"):
        run("proposals", **proposals(some))
    assert 0.3 < run("proposals", **proposals(dict.fromkeys(truth(), ()) | some)).result.score < 0.9


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"score": -2}, {}, "sigmoid"),
        ({"segment": [300, 400]}, {}, r"mine\.json.*like frames"),
        ({}, {"name": " "}, "a name for it"),
    ],
)
def test_slips_are_refused(proposals, changes, settings, message):
    with pytest.raises(UserError, match=message):
        run("proposals", **proposals(truth(**changes), **settings))


def test_whole_video_detections_score_with_base_classes_and_all(tiny, tmp_path, capsys):
    out, folder, file = tiny["out"], tmp_path / "export", tmp_path / "found.json"
    export_split("tiny", folder, track="zero-shot", split=tiny["split"], data=tiny["data"])
    (classes := tmp_path / "private" / "seen.txt").parent.mkdir()
    classes.write_text("rowing\nswimming\n")
    write_json(file, {"results": truth() | {"test_without_any_instance": []}})
    options = {"name": "mine", "pretrained_on": [str(classes)], "out": out}
    result, path = score_episodes(folder / "episodes.json", file, **options)
    assert (result.score, result.origin) == (1, "self-reported")
    assert "are left out" in capsys.readouterr().err
    assert (result.leakage.overlapping, result.lineage) == (["rowing"], ["seen.txt"])
    assert "private" not in path.read_text()
    assert len(load_results(out)) == 1
    for results, message in (
        (truth(lambda one: one["label"] in BASE), "--model proposals"),
        (truth(label="rowwing"), "unlike rowwing"),
    ):
        write_json(file, {"results": results})
        with pytest.raises(UserError, match=message):
            score_episodes(folder / "episodes.json", file, **options)
