"""The files in this folder were written by commit c779923, and must open in every later release."""

import json
import shutil
from pathlib import Path

import pytest

import fpad_bench
from fpad_bench.results.checks import faults_of, submission_faults
from fpad_bench.results.files import find_runs

HERE = Path(__file__).parent


def test_a_result_opens_whole_and_an_undeclared_lineage_is_unknown():
    (run,) = find_runs(HERE)
    stored = json.loads(run.path.read_text())
    assert (run.result.id, run.result.stored_leakage.status) == (stored["id"], "controlled")
    assert run.result.leakage.status == "unknown"
    assert fpad_bench.rescore(run.path) == run.result.metrics
    assert faults_of([run]) == submission_faults(run) == []


def test_an_episode_file_scores_by_its_own_ids_but_only_in_full(tiny, tmp_path):
    (folder := tiny["data"] / "tiny" / "splits").mkdir()
    shutil.copy(tiny["split"], folder)
    ids = [one["id"] for one in json.loads((HERE / "episodes.json").read_text())["episodes"]]

    def scored(names):
        rows = [f"{name},2,6,0,0.5\n" for name in names]
        (tmp_path / "mine.csv").write_text("episode,start,end,label,score\n" + "".join(rows))
        options = {"name": "mine", "data": tiny["data"], "out": tmp_path}
        return fpad_bench.score_episodes(HERE / "episodes.json", tmp_path / "mine.csv", **options)

    same = type("Same", (fpad_bench.Method,), {"detect": lambda *_: [(2, 6, 0, 0.5)]})
    inside = fpad_bench.run(same, **tiny | {"track": "one-way", "episodes": 2}).result
    assert scored(ids).result.metrics == inside.metrics
    with pytest.raises(fpad_bench.UserError, match="no answer for 8 of 10"):
        scored(ids[:2])
