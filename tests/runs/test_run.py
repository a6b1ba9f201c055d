import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fpad_bench import UserError, load_result, rescore, run
from tests.tiny import as_words, edit_annotations

QUICK = {"steps": 8, "batch": 2, "buffer_cells": 32}


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FPAD_BENCH_CACHE", str(tmp_path / "cache"))


def test_the_command_prints_a_table_and_saves_a_result_that_can_be_rescored(tiny, cli):
    status, out, _ = cli("run", "--model", "sliding-window", *as_words(tiny))
    (path,) = tiny["out"].rglob("*.json")
    result = load_result(path)
    assert status == 0
    assert "(synthetic)" in out
    assert f"{100 * result.metrics.pooled.at(0.5):.1f}" in out
    assert rescore(path) == result.metrics

    _, out, _ = cli("run", "--model", "sliding-window", *as_words(tiny), "--json")
    assert json.loads(out) == json.loads(path.read_text())


def test_the_same_command_twice_gives_the_same_scores(tiny, tmp_path):
    sets = [f"--set={name}={value}" for name, value in QUICK.items()]
    words = [sys.executable, "-m", "fpad_bench", "run", "--model=fpad", "--json", *sets]
    other = {"FPAD_BENCH_CACHE": str(tmp_path / "other"), "OMP_NUM_THREADS": "2"}
    output = subprocess.check_output([*words, *map(str, as_words(tiny))], env=os.environ | other)
    ours = run("fpad", settings=QUICK, **tiny).result
    assert not ours.times.model_reused
    assert json.loads(output)["metrics"]["pooled"]["per_class"] == ours.metrics.pooled.per_class


def test_runs_that_need_the_same_model_share_it(tiny):
    first = run("fpad", settings=QUICK, **tiny).result
    again = run("fpad", settings=QUICK, **tiny).result
    other = run("fpad", settings=QUICK | {"nms": 0.9}, **tiny | {"episodes": 5}).result
    assert [one.times.model_reused for one in (first, again, other)] == [False, True, True]
    assert again.metrics == first.metrics
    assert other.method.changed_settings == QUICK | {"nms": 0.9}


def change_features(tiny):
    path = tiny["data"] / "tiny/features/marks/training_baking_1.npy"
    np.save(path, np.load(path) * 2)


def change_annotations(tiny):
    edit_annotations(tiny["data"], lambda videos: videos["training_baking_1"]["annotations"].pop())


@pytest.mark.parametrize(
    "change",
    [
        change_features,
        change_annotations,
        lambda tiny: tiny.update(seed=1),
        lambda tiny: tiny.update(queries="training"),
        lambda tiny: tiny.update(settings=QUICK | {"learning_rate": 0.1}),
    ],
)
def test_a_change_meets_no_stale_model_and_replaces_no_result(tiny, change):
    tiny["settings"] = QUICK
    first = run("cdc", **tiny)
    change(tiny)
    second = run("cdc", **tiny)
    assert not second.result.times.model_reused
    assert first.path != second.path


def test_a_missing_feature_file_is_reported_with_the_episodes_that_it_changes(tiny, capsys):
    full = run("blind", **tiny)
    queries = np.load(full.path.with_suffix(".npz"))["queries"].tolist()
    (tiny["data"] / f"tiny/features/marks/{queries[0]}.npy").unlink()
    episodes = run("sliding-window", **tiny).result.episodes
    assert (episodes.missing_videos, episodes.changed_episodes) == (1, queries.count(queries[0]))
    assert f"1 video(s) missing ({queries[0]})" in capsys.readouterr().err
    assert run("blind", **tiny).result.episodes.fingerprint == episodes.fingerprint
    assert episodes.fingerprint != full.result.episodes.fingerprint


def test_a_loss_that_turns_nan_saves_nothing(tiny, tmp_path):
    with pytest.raises(UserError, match="loss turned nan"):
        run("fpad", settings=QUICK | {"learning_rate": 1e30}, **tiny)
    assert not [*tiny["out"].rglob("*.json"), *tmp_path.rglob("*.safetensors")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--shots", 50], "support clip"),
        (["--ways", 6], "need 6 novel classes"),
        (["--set", "stepz=1"], "unknown field `stepz`"),
        (["--set", "steps=0"], "steps"),
        (["--set", "nms=nan"], "nms"),
        (["--model", "fpda"], "There is no method"),
        (["--model", "json:JSONDecoder"], "not a subclass"),
        (["--model", "absent.module:Class"], "Cannot import"),
        (["--device", "quantum"], "cannot be used"),
        (["--dataset", "thumos14"], "data download thumos14"),
    ],
)
def test_a_mistake_is_one_message_before_any_training(tiny, cli, tmp_path, words, message):
    status, out, err = cli("run", "--model", "fpad", *as_words(tiny), *words)
    assert (status, out) == (2, "")
    assert message in err
    assert not list(tmp_path.rglob("*.safetensors"))


def test_an_edited_split_is_refused(tiny):
    tiny["split"].write_text(tiny["split"].read_text().replace('"rowing"', '"baking"', 1))
    with pytest.raises(UserError, match="edited"):
        run("blind", **tiny)


def test_a_full_disk_leaves_earlier_results_whole(tiny, cli, monkeypatch):
    run("sliding-window", **tiny)
    before = {path: path.read_bytes() for path in tiny["out"].rglob("*.*")}

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for seed in (0, 1):
        status, _, err = cli("run", "--model", "sliding-window", *as_words(tiny), "--seed", seed)
        assert status == 2
        assert "No space left" in err
    assert {path: path.read_bytes() for path in tiny["out"].rglob("*.*")} == before


def test_runs_can_write_to_one_folder_at_once(tiny):
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda seed: run("blind", seed=seed, **tiny), np.array([0, 0, 1, 1])))
    assert len(list(tiny["out"].rglob("*.*"))) == 4
    assert all(rescore(path) == load_result(path).metrics == one.metrics for one, path in runs)


def test_blind_tops_episode_map_on_activitynet_but_not_pooled_map(real_data, tmp_path):
    metrics = run("blind", "activitynet12", data=real_data, out=tmp_path).result.metrics
    assert metrics.episode.at(0.5) > 0.6
    assert metrics.pooled.at(0.5) < 0.2
