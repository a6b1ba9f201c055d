"""Files that must open in every later release.

Release 0.1 (commit 1ef7db5) wrote those in this folder, and 0.2 (commit c779923) those in `0.2`.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import fpad_bench
from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.results.checks import faults_of, submission_faults
from fpad_bench.results.files import find_runs
from fpad_bench.runs.saved_model import read_model
from tests import tiny_video
from tests.released.inputs import best_detections
from tests.tiny import CLASSES

HERE = Path(__file__).parent
DETECTIONS = {
    f"{folder}/{name}": rows
    for folder in (".", "0.2")
    for name, rows in json.loads((HERE / folder / "detections.json").read_text()).items()
}


@pytest.fixture
def released(tiny):
    (folder := tiny["data"] / "tiny" / "splits").mkdir()
    shutil.copy(HERE / "split.json", folder / "reviewed.json")
    return tiny | {"split": "reviewed"}


def test_a_result_opens_as_fpad_plus_and_its_predictions_give_its_scores():
    (run,) = find_runs(HERE)
    stored = json.loads(run.path.read_text())
    assert (stored["method"]["name"], run.result.method.name) == ("fpad", "fpad-plus")
    assert run.result.metrics.pooled.map == stored["metrics"]["pooled"]["map"]
    assert fpad_bench.rescore(run.path) == run.result.metrics
    assert faults_of([run]) == submission_faults(run) == []


def test_a_split_verifies_and_gives_the_same_episodes(released):
    (found,) = fpad_bench.verify_splits([HERE / "split.json"], released["data"])
    assert found.faults == []
    result = fpad_bench.run("blind", **released | {"episodes": 12}).result
    assert result.episodes == find_runs(HERE)[0].result.episodes


def test_an_episode_file_can_be_scored(released, tmp_path):
    episodes = json.loads((HERE / "episodes.json").read_text())
    rows = [f"{episode['id']},2,6,0,0.5\n" for episode in episodes["episodes"]]
    (tmp_path / "mine.csv").write_text("episode,start,end,label,score\n" + "".join(rows))
    options = {"data": released["data"], "out": tmp_path, "name": "mine"}
    result, _ = fpad_bench.score_episodes(HERE / "episodes.json", tmp_path / "mine.csv", **options)
    assert result.episodes.fingerprint == episodes["fingerprint"]


def test_a_review_keeps_its_verdicts():
    overlap = fpad_bench.find_overlap(CLASSES, "hmdb51", review=HERE / "review.toml")
    assert [row.name for row in overlap.classes if row.overlaps("direct")] == ["archery", "fencing"]
    assert all(row.reviewed for row in overlap.classes)


def test_a_backbone_keeps_its_weights_and_lineage():
    backbone = load_backbone(HERE / "c3d.safetensors")
    assert (
        backbone.digest() == json.loads((HERE / "features.json").read_text())["details"]["weights"]
    )
    assert backbone.pretrained_on[0].classes == ("walking", "waving")


@pytest.mark.parametrize("name", DETECTIONS)
def test_a_saved_model_detects_what_it_did(name):
    method, card = read_model(HERE / name, "cpu")
    assert card.method != "fpad" or card.format_version > 1
    found = best_detections(method, card.feature_width)
    assert np.array(found) == pytest.approx(np.array(DETECTIONS[name]), abs=2e-3)


def test_detect_takes_a_saved_model_with_its_backbone(tmp_path):
    video = tiny_video.film(tmp_path / "long.mp4", [(5, 9, "blue")])
    tiny_video.film(tmp_path / "blue" / "1.mp4", [(0, 4, "blue")], 4)
    files = {"model": HERE / "model_dense.safetensors", "backbone": HERE / "c3d.safetensors"}
    assert fpad_bench.detect(video, tmp_path / "blue", **files).segments


def test_a_status_that_rested_on_the_matcher_alone_opens_as_unknown(tmp_path):
    stored = json.loads(find_runs(HERE)[0].path.read_text())
    stored["features"]["pretrained_on"] = stored["leakage"]["unreviewed"] = ["hmdb51"]
    assert stored["leakage"]["status"] == "controlled"
    (tmp_path / "result.json").write_text(json.dumps(stored))
    assert fpad_bench.load_results(tmp_path).leakage.tolist() == ["unknown"]
