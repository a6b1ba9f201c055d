"""`leakage` on a data set's features."""

import json

import numpy as np
import pytest

from fpad_bench.common.files import write_json
from tests import tiny as tiny_data

SEEN = tiny_data.CLASSES[:4]


@pytest.fixture
def leakage(cli, tiny, tmp_path, monkeypatch):
    """`leaky` knows only the classes that it saw, and `blank` and `void` know none."""
    monkeypatch.chdir(tmp_path)
    home, random = tiny["data"] / "tiny/features", np.random.default_rng(0)
    for name, known in {"leaky": len(SEEN), "blank": 0, "void": 0}.items():
        card = json.loads((home / "marks/features.json").read_text())
        write_json(home / name / "features.json", card | {"pretrained_on": ["saw.txt"][:known]})
        for path in (home / "marks").glob("*.npy"):
            values = np.load(path)
            values[:, known:] = random.normal(0, 0.2, values[:, known:].shape)
            np.save(home / name / path.name, values)
    (home / "leaky/saw.txt").write_text("\n".join(SEEN))
    return lambda *words: cli("leakage", "--dataset", "tiny", "--data", tiny["data"], *words)


def test_it_opens_with_the_answer_and_writes_tables_and_a_figure(leakage, tmp_path):
    status, out, _ = leakage("--features", "blank", "leaky", "void")
    assert status == 0
    assert out.startswith("The scores point to leakage: against blank and void, leaky gains")
    assert "tiny (synthetic): 320 items of 8 classes, from 96 source videos." in out
    assert "4 seen by leaky  4 others" in out
    assert "control: no difference" in out
    written = {path.name for path in (tmp_path / "fpad_leakage").rglob("*.*")}
    assert {"leakage.json", "leakage.pdf", "scores.md", "extra_gain.tex", "classes.csv"} < written


def test_only_videos_of_the_subset_that_all_sets_hold_are_used(leakage, tiny):
    (tiny["data"] / "tiny/features/blank/test_chess_1.npy").unlink()
    found = json.loads(leakage("--features", "leaky", "blank", "--subset", "test", "--json")[1])
    assert (found["sources"], sum(found["items"].values())) == (47, 157)
    assert found["notes"][0].startswith("1 of 48 videos are left out")


def test_unknown_pretraining_gives_no_estimate_until_it_is_declared(leakage, tiny):
    folder = tiny["data"] / "tiny/features/leaky"
    write_json(folder / "features.json", {"stride_seconds": 0.5, "window_seconds": 1})
    both = "--features", "leaky", "blank"
    assert leakage(*both)[1].startswith("Leakage cannot be measured: the pretraining of leaky")
    for option in ("--pretrained-on", "--seen"):
        assert "point to leakage" in leakage(*both, option, f"leaky={folder / 'saw.txt'}")[1]
        status, _, err = leakage(*both, option, "saw.txt")
        assert (status, "say which backbone is meant" in err) == (2, True)


def test_a_sample_of_queries_gives_nearly_the_same_scores_and_says_so(leakage, monkeypatch):
    whole = json.loads(leakage("--features", "leaky", "blank", "--json")[1])
    monkeypatch.setattr("fpad_bench.retrieval.scoring._ENOUGH_QUERIES", 100)
    sampled = json.loads(leakage("--features", "leaky", "blank", "--json")[1])
    scores = [one["backbones"][0]["ap"] for one in (sampled, whole)]
    assert scores[0] != scores[1]
    assert scores[0] == pytest.approx(scores[1], abs=0.06)
    assert sampled["notes"][-1].startswith("A sample of 200 items served as queries")


def test_backbones_can_be_named_for_a_paper(leakage):
    named = "--features", "leaky", "blank", "--names", "Ours"
    assert "against Theirs, Ours gains" in leakage(*named, "Theirs")[1]
    assert "needs 2 different names" in leakage(*named, "Ours")[2]
