"""Run by tox against the installed wheel, each test in an empty folder."""

import json
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import fpad_bench
from fpad_bench.common.locations import bundled

CHECKOUT = Path(__file__).resolve().parents[1]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name in ("FPAD_BENCH_DATA", "FPAD_BENCH_CACHE", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)


def command(*words):
    script = Path(sys.executable).with_name("fpad-bench")
    return json.loads(subprocess.check_output([script, *map(str, words), "--json"]))


def test_the_wheel_carries_every_file_of_the_package_the_splits_the_configs_and_the_results():
    def files(folder):
        every = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(folder) for path in every}

    package = Path(fpad_bench.__file__).parent
    assert package != CHECKOUT / "fpad_bench"
    assert files(CHECKOUT / "fpad_bench") <= files(package)
    for name in ("splits", "baselines"):
        assert files(CHECKOUT / name) == files(package / "bundled" / name)
    results = {path for path in files(CHECKOUT / "reports") if "shot-seed" in path.name}
    assert results <= files(bundled("reports"))
    # Packed, as the wheel holds them.
    sizes = (len(zlib.compress((package / path).read_bytes())) for path in files(package))
    assert sum(sizes) < 20e6


def test_a_small_demo_runs():
    done = fpad_bench.demo(pretraining_steps=2, steps=2, episodes=5)
    assert "fpad" in {one.result.method.name for one in done.runs}


def test_the_main_job_needs_no_data_and_lands_on_its_published_entry():
    script = Path(sys.executable).with_name("fpad-bench")
    words = [script, "run", "--model", "fpad", "--dataset", "thumos14"]
    printed = subprocess.check_output(words, text=True)
    assert "Features: reference" in printed
    ours, published = (
        float(line.split()[-4]) for line in printed.splitlines() if "pooled" in line.split()[:2]
    )
    # Another CPU rounds differently, which is like another training seed.
    assert ours == pytest.approx(published, abs=2.5)

    command("report", "results", "--published", "--out", "site")
    table = Path("site/tables/thumos14-reference/table1.md").read_text()
    methods = [
        row.split("|")[1].split()[0] for row in table.splitlines() if row.startswith("| fpad")
    ]
    assert sorted(methods) == ["fpad", "fpad-plus"]


def test_a_benchmark_is_one_command():
    (board,) = command("run", "--benchmark", "thumos14-lite", "--model", "blind")["boards"][:1]
    assert [row["method"] for row in board["rows"] if row["yours"]] == ["blind"]
