import json
from functools import partial

import pytest

import fpad_bench
from fpad_bench import UserError, run, write_episodes
from fpad_bench.exchange.episode_file import episode_ids
from fpad_bench.results.record import load_record
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from tests.tiny import edit_annotations

score_episodes = partial(fpad_bench.score_episodes, name="mine")


def episodes_of(options):
    return prepare(RunSpec.from_arguments(options | {"model": "blind"})).workload.episodes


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
    path, ids = exported[0], episode_ids(episodes_of(tiny))
    inside = run("sliding-window", **tiny)
    found, score = load_record(inside.path).predictions
    rows = zip(
        (ids[n] for n in found.video), found.start, found.end, found.label, score, strict=True
    )
    lines = [";".join(map(str, row)) for row in rows][::-1]
    (tmp_path / "mine.csv").write_text("\n".join(["Episode;Start;End;Label;Score", *lines]))

    words = ["--episodes", path, "--predictions", tmp_path / "mine.csv", "--out", tiny["out"]]
    status, out, _ = cli("score", *words, "--name", "mine", "--json")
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


def test_a_name_is_needed(tiny, exported):
    with pytest.raises(UserError, match="--name"):
        fpad_bench.score_episodes(exported[0], exported[2](), out=tiny["out"])


def test_neither_order_nor_id_gives_the_negatives_away(tiny, tmp_path):
    options = tiny | {"track": "one-way", "episodes": 200}
    listed = [one.id for one in write_episodes(**options | {"out": tmp_path / "e.json"}).episodes]
    positives = set(episode_ids(episodes_of(options))[:200])
    assert listed == sorted(listed)
    for first in range(0, 1000, 200):
        assert 20 < len(positives.intersection(listed[first : first + 200])) < 60


def test_every_episode_needs_an_answer_which_may_be_nothing(tiny, exported, tmp_path):
    path, ids, _ = exported
    file, lines = tmp_path / "mine.csv", ["episode,start,end,label,score"]
    lines += (f"{name},1,5,0,0.5" for name in ids[2:])
    file.write_text("\n".join(lines))
    with pytest.raises(UserError, match=f"no answer for 2 of 30 episodes .{ids[0]}"):
        score_episodes(path, file, out=tiny["out"])
    assert not list(tiny["out"].rglob("*.json"))
    file.write_text("\n".join([*lines, ids[0], f"{ids[1]},,,,"]))
    saved = score_episodes(path, file, out=tiny["out"]).path
    assert len(load_record(saved).predictions.score) == 28
