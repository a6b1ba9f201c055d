"""Run by tox against the installed wheel, each test in an empty folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import fpad_bench

CHECKOUT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("FPAD_BENCH_TEST_DATA", CHECKOUT.parent / "shared" / "data"))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FPAD_BENCH_CACHE", str(tmp_path / "cache"))


def command(*words):
    script = Path(sys.executable).with_name("fpad-bench")
    return json.loads(subprocess.check_output([script, *map(str, words), "--json"]))


def test_the_wheel_carries_every_file_of_the_package_the_splits_and_the_recipes():
    def files(folder):
        every = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(folder) for path in every}

    package = Path(fpad_bench.__file__).parent
    assert package != CHECKOUT / "fpad_bench"
    assert files(CHECKOUT / "fpad_bench") <= files(package)
    for name in ("splits", "baselines"):
        assert files(CHECKOUT / name) == files(package / "bundled" / name)


def test_a_small_demo_runs():
    done = fpad_bench.demo(pretraining_steps=2, steps=2, episodes=5)
    assert "fpad" in {one.result.method.name for one in done.runs}


@pytest.mark.skipif(not DATA.is_dir(), reason="no real data; set FPAD_BENCH_TEST_DATA")
def test_the_thumos14_command_runs_on_the_published_episodes():
    result = command("run", "--model", "fpad", "--dataset", "thumos14", "--data", DATA)
    published = next((CHECKOUT / "reports/thumos14/randomSplit1").glob("fpad-1shot-seed0-*.json"))
    assert result["episodes"] == json.loads(published.read_text())["episodes"]
    assert result["metrics"]["pooled"]["map"][2] > 0.05
