"""The code and the commands of docs/methods.md and docs/own-detector.md."""

import json
import pickle
import shutil
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fpad_bench
from fpad_bench.common.files import write_json
from tests import tiny as tiny_data
from tests.manual import blocks, commands, follow

GUIDE, DETECTOR = "docs/methods.md", "docs/own-detector.md"


def command(page, word):
    return next(words for words in commands(page) if word in words)


@pytest.fixture
def guide(project):
    """Each block that starts with a file's name is saved under it."""
    for code in blocks(GUIDE, "python"):
        if code.startswith("# "):
            Path(code.split()[1]).write_text(code)


@pytest.fixture
def run(cli):
    def call(*words):
        status, out, err = cli(*words, "--json")
        assert status == 0, err
        return json.loads(out)

    return call


def test_the_first_method_runs_by_address_by_entry_point_and_as_a_class(
    guide, tiny, run, monkeypatch
):
    printed = run(*command(GUIDE, "my_method:Nearest"), *tiny_data.as_words(tiny))
    assert printed["method"]["changed_settings"] == {"hop": 0.25}
    by_address = fpad_bench.load_result(next(tiny["out"].rglob("*.json")))
    assert by_address.metrics.episode.at(0.3) > 0.5

    point = EntryPoint("nearest", "my_method:Nearest", "fpad_bench.methods")
    monkeypatch.setattr("importlib.metadata.entry_points", lambda group: [point])
    options = tiny | {"queries": "training", "settings": {"hop": 0.25}}
    for model in ("nearest", point.load()):
        assert fpad_bench.run(model, **options).result.metrics == by_address.metrics


def test_the_first_method_scores_what_the_guide_shows(guide, new_user, cli):
    assert follow(cli, GUIDE, lambda step: "my_method:Nearest" in step and step) == 1


def test_the_export_prints_what_the_guide_shows(new_user, cli):
    assert follow(cli, DETECTOR, lambda step: step[-1] == "exports/randomSplit1" and step) == 1


def test_the_prototypical_network_learns_is_reused_and_loads_again(guide, tiny, run):
    run(*command(GUIDE, "--save-model"), *tiny_data.as_words(tiny), "--set=steps=30")
    again = fpad_bench.run("protonet:ProtoNet", settings={"steps": 30}, shots=2, **tiny).result
    assert again.times.model_reused
    assert again.score > 2 * fpad_bench.run("blind", **tiny).result.score
    exec(next(code for code in blocks(GUIDE, "python") if "load_model" in code), page := {})
    assert np.abs(page["model"].weight.numpy() - np.eye(16)).max() > 0.01


def test_optuna_searches_on_validation_scores(guide, tiny, run):
    quick = [f"--set={one}" for one in ("steps=8", "trials=2", "held_out=2")]
    run(*command(GUIDE, "tuned:Tuned"), *tiny_data.as_words(tiny), *quick)
    log = pd.read_csv(next(tiny["out"].rglob("*.training.csv"))).set_index("step")
    assert log.count().to_dict() == {"trial_0": 1, "trial_1": 1, "loss": 8}
    assert 0.1 < log.trial_0[8] <= 1
    assert list(Path("curves").rglob("events*"))


def test_an_episode_file_is_answered_and_scored(new_user, run):
    run(*command(GUIDE, "episodes"))
    ids = [one["id"] for one in json.loads(Path("episodes.json").read_text())["episodes"]]
    header, row, _ = next(one for one in blocks(GUIDE) if one.startswith("episode,")).splitlines()
    Path("mine.csv").write_text("\n".join([header, ids[0] + row[row.index(",") :], *ids[1:]]))
    assert run(*command(GUIDE, "score"))["origin"] == "self-reported"


def test_from_an_export_to_a_score(new_user, run, cli):
    """The detector stands in for ActionFormer: it finds every instance, and saves them its way."""
    export, label, family, board, named, score = commands(DETECTOR)
    values = run(*export)["actionformer"]
    assert all(f"{name}: {one}," in blocks(DETECTOR, "yaml")[0] for name, one in values.items())
    videos = fpad_bench.load_dataset("thumos14").test
    names, start, end, _ = zip(
        *((name, *one) for name, video in videos.items() for one in video.instances), strict=True
    )
    found = {"video-id": names, "t-start": start, "t-end": end, "score": np.ones(len(end), "f4")}
    (saved := Path("ckpt/mine_randomSplit1/eval_results.pkl")).parent.mkdir(parents=True)
    saved.write_bytes(pickle.dumps(found))
    exec(blocks(DETECTOR, "python")[0], {})
    result = run(*label, "--episodes", 100)
    assert (result["origin"], result["method"]["name"]) == ("self-reported", "actionformer")
    assert fpad_bench.load_results("results").score[0] > 0.4

    assert len(run(*family)) == 3
    status, _, err = cli(*board, "--dry-run")
    assert (status, "randomSplit2/proposals.json" in err) == (2, True)
    status, _, err = cli(*board, "--dry-run", "--set=file=exports/randomSplit1/proposals.json")
    assert (status, "Train one for each split" in err) == (2, True)

    run(*named)
    rows = {
        name: [{"segment": one[:2], "label": one.label, "score": 1} for one in video.instances]
        for name, video in videos.items()
    }
    write_json(Path("result_detection.json"), {"results": rows})
    run(*score, "--out", "named")
    assert fpad_bench.load_results("named").score[0] == 1
    shutil.rmtree("exports")
