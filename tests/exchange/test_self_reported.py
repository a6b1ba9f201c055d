import json

import pytest

from fpad_bench import UserError, run, score_episodes, write_episodes
from fpad_bench.results.record import load_record
from tests.tiny import edit_annotations


@pytest.fixture
def exported(tiny, tmp_path):
    """An episode file, and a function that writes one detection for each of its episodes."""
    path = tmp_path / "episodes.json"
    ids = [episode.id for episode in write_episodes(**tiny | {"out": path}).episodes]

    def predictions(start=1, end=5, label=0):
        row = {"segment": [start, end], "label": label, "score": 1}
        (tmp_path / "mine.json").write_text(json.dumps({"results": {i: [row] for i in ids}}))
        return tmp_path / "mine.json"

    return path, ids, predictions


def test_outside_predictions_score_as_they_would_in_the_harness(tiny, exported, cli, tmp_path):
    path, ids, _ = exported
    inside = run("sliding-window", **tiny)
    found, score = load_record(inside.path).predictions
    rows = zip(
        (ids[n] for n in found.video), found.start, found.end, found.label, score, strict=True
    )
    lines = [";".join(map(str, row)) for row in rows][::-1]
    (tmp_path / "mine.csv").write_text("\n".join(["Episode;Start;End;Label;Score", *lines]))

    words = ["--episodes", path, "--predictions", tmp_path / "mine.csv", "--out", tiny["out"]]
    status, out, _ = cli("score", *words, "--json")
    result = json.loads(out)
    assert status == 0
    assert result["metrics"] == json.loads(inside.path.read_text())["metrics"]
    assert result["episodes"]["fingerprint"] == inside.result.episodes.fingerprint
    assert (result["origin"], result["method"]["name"]) == ("self-reported", "mine")
    assert result["leakage"]["status"] == "unknown"


def test_declared_features_bring_their_lineage(tiny, exported):
    path, _, predictions = exported
    result = score_episodes(path, predictions(), features="marks", out=tiny["out"]).result
    assert (result.features.name, result.leakage.status) == ("marks", "controlled")


def test_predictions_for_other_episodes_are_refused(tiny, exported, tmp_path):
    write_episodes(**tiny | {"out": tmp_path / "other.json", "seed": 1})
    with pytest.raises(UserError, match="made for other episodes"):
        score_episodes(tmp_path / "other.json", exported[2](), out=tiny["out"])


@pytest.mark.parametrize(
    ("row", "message"),
    [({"label": 5}, "from 0 to 4"), ({"label": "rowing"}, "from 0 to 4"), ({"end": 900}, "frames")],
)
def test_wrong_labels_and_units_are_refused(tiny, exported, row, message):
    path, _, predictions = exported
    with pytest.raises(UserError, match=message):
        score_episodes(path, predictions(**row), out=tiny["out"])


def test_changed_annotations_are_noticed(tiny, exported):
    path, _, predictions = exported
    query = json.loads(path.read_text())["episodes"][0]["query"]
    edit_annotations(tiny["data"], lambda videos: videos[query]["annotations"].pop(0))
    with pytest.raises(UserError, match="does not give these episodes"):
        score_episodes(path, predictions(), out=tiny["out"])


def test_an_option_of_the_other_mode_is_not_ignored(exported, cli):
    path, _, predictions = exported
    status, _, err = cli("score", "--episodes", path, "--predictions", predictions(), "--tiou", 0.1)
    assert status == 2
    assert "--tiou goes only with --annotations" in err
