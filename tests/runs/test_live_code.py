"""Runs are merged or kept only if the method's variables, functions and files were the same."""

import importlib
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from fpad_bench import Method, MethodSettings, UserError, load_results, run, sweep
from fpad_bench.methods.registry import BUILT_IN, find_method
from fpad_bench.runs.code_hash import code_of
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from tests.runs.test_what_was_run import learned, project, save  # noqa: F401

SCRIPT = """
import argparse, dataclasses, functools
import numpy as np
import fpad_bench, helper

@dataclasses.dataclass
class Config:
    end: float = 1

    def __getattr__(self, name):
        raise KeyError(name)

args = argparse.Namespace(end=1, seed=SEED)
OPTIONS, TABLE, CONFIG, INNER, DEEP, LOSSES = {"end": 1}, np.ones(2), Config(), 1, 1, []

@functools.singledispatch
def deep(_):
    return DEEP

class Mine(fpad_bench.Method):
    training_files = ()

    @property
    def end(self):
        return args.end + OPTIONS["end"] + TABLE[0] + CONFIG.end + deep(0) + helper.EXTRA

    def train(self, data):
        LOSSES.append(data.seed)

    def detect(self, task):
        return [(0, self.end + INNER, label, 1) for label in range(2)]

exec(CHANGE)
RESULTS = [fpad_bench.run(Mine, seed=seed, **TINY).result for seed in (SEED, SEED + 1)]
"""


def as_script(tiny, seed=0, change="", name="train.py"):
    if not Path(name).exists():
        Path(name).write_text(SCRIPT)
    sys.modules.pop("helper", None)
    given = {"SEED": seed, "CHANGE": change, "TINY": tiny | {"episodes": 3}}
    return runpy.run_path(name, given, "__main__")["RESULTS"]


@pytest.fixture
def unedited(monkeypatch):
    """As in a process that started after the files were written."""
    monkeypatch.setattr("fpad_bench.runs.code_hash._is_edited", lambda *_: False)


def test_a_script_is_one_entry_over_its_seeds_and_goes_by_its_name(tiny, unedited):
    results = [*as_script(tiny, 0), *as_script(tiny, 2)]
    assert len({one.entry for one in results}) == 1
    assert results[0].method.address == "train:Mine"


@pytest.mark.parametrize(
    "change",
    [
        "args.end = 2",
        "OPTIONS['end'] = 2",
        "TABLE[0] = 2",
        "CONFIG.end = 2",
        "INNER = 2",
        "DEEP = 2",
        "helper.EXTRA = 2",
        "Mine.end = property(lambda self: 9)",
    ],
)
def test_what_a_script_varies_makes_another_entry(tiny, unedited, change):
    assert as_script(tiny)[0].entry != as_script(tiny, change=change)[0].entry


def test_shots_in_a_variable_make_another_model_but_no_other_entry(tiny, unedited):
    Path("mine.py").write_text(
        "import fpad_bench\nSHOTS = 1\nclass Mine(fpad_bench.Method):\n"
        "  def detect(self, task): return SHOTS"
    )
    module = importlib.import_module("mine")
    spec = RunSpec.from_arguments(tiny | {"model": module.Mine})
    first = prepare(spec)
    module.SHOTS = 5
    second = prepare(spec)
    assert first.submission.method == second.submission.method
    assert first.model_id != second.model_id


def test_a_notebook_class_with_a_reloaded_helper_is_another_entry(tiny):
    Path("helper.py").write_text("def end(): return 2")
    notebook = {"__name__": "__main__", "Method": Method, "helper": __import__("helper")}
    exec("class Mine(Method):\n  def detect(_, task): return [(0, helper.end(), 0, 1)]", notebook)
    first = run(notebook["Mine"], **tiny).result
    Path("helper.py").write_text("def end(): return 5")
    importlib.reload(notebook["helper"])
    second, path = run(notebook["Mine"], seed=1, **tiny)
    assert (learned(path), second.entry == first.entry) == (5, False)


@pytest.mark.parametrize("declared", ["", "training_files = ()"])
def test_runs_that_read_different_files_are_not_averaged(tiny, unedited, declared):
    save(2, declared)
    assert list(run("mine:Mine", **tiny).result.files_read) == ["weights.txt"]
    Path("weights.txt").write_text("7")
    run("mine:Mine", seed=1, **tiny)
    with pytest.raises(UserError, match="its method read another weights"):
        load_results(tiny["out"])
    assert learned(run("mine:Mine", **tiny).path) == 9
    assert load_results(tiny["out"]).entry.nunique() == 1


def test_features_are_not_among_the_files_of_a_method(tiny, monkeypatch):
    monkeypatch.setattr("fpad_bench.data.features.store.CACHE_BYTES", 0)
    reads = type("Reads", (Method,), {"detect": lambda _, t: [(0, len(t.query.features), 0, 1)]})
    assert run(reads, **tiny).result.files_read == {}


def test_a_sweep_keeps_no_run_that_is_damaged_or_whose_file_has_changed(tiny):
    save(2, "")
    out = tiny.pop("out")
    plan = [RunSpec(model="mine:Mine", **tiny)]
    path = run("mine:Mine", out=out, **tiny).path
    assert sweep(plan, out=out)[0].status == "kept"
    Path("weights.txt").write_text("7")
    assert (sweep(plan, out=out)[0].status, learned(path)) == ("done", 9)
    path.write_text("")
    assert sweep(plan, out=out, dry_run=True)[0].status == "planned"


@pytest.mark.parametrize("name", ["blind", "sliding-window"])
def test_a_run_leaves_a_built_in_method_as_it_was(tiny, name):
    before = code_of(find_method(BUILT_IN[name])[1])
    run(name, **tiny)
    assert code_of(find_method(name)[1]) == before


class Odd(Method):
    class Settings(MethodSettings):
        limit: float = float("inf")
        by_length: dict[int, float] | None = None
        rate: float = 1

    def detect(self, task):
        return [(0, 3, 0, 1)]


def test_settings_of_any_kind_leave_a_result_that_can_be_read(tiny):
    run(Odd, settings={"by_length": {9: 1.0, 10: 2.0}, "rate": np.float32(0.5)}, **tiny)
    assert load_results(tiny["out"]).changed_settings[0].endswith("rate=0.5")


def test_one_name_in_place_of_a_tuple_is_one_name(tiny):
    declared = {"inputs": "features", "pretrained_on": "kinetics400", "test_settings": "rate_limit"}
    method = type("Lone", (Odd,), declared)
    assert run(method, **tiny).result.method.pretrained_on == ["kinetics400"]
    assert "rate" not in method.test_settings


def test_an_environment_variable_that_the_method_reads_is_part_of_it(unedited, monkeypatch):
    Path("mine.py").write_text(
        "import os, fpad_bench\nclass Mine(fpad_bench.Method):\n"
        "  def detect(self, task): return os.getenv('RATE'), os.environ['SLURM_JOB_ID']"
    )
    method, codes = importlib.import_module("mine").Mine, []
    for name in ("OTHER", "SLURM_JOB_ID", "RATE"):
        monkeypatch.setenv(name, "1")
        codes.append(code_of(method).hash)
    assert codes[0] == codes[1] != codes[2]


def test_a_sweep_from_a_notebook_runs_the_file_as_it_is_now(tiny):
    importlib.import_module("mine")
    save(5)
    out = tiny.pop("out")
    (outcome,) = sweep([RunSpec(model="mine:Mine", **tiny)], out=out)
    assert (outcome.error, learned(outcome.path)) == (None, 5)


def test_a_model_that_could_not_be_loaded_is_refused_before_training(tiny):
    with pytest.raises(UserError, match="needs `load_state`"):
        run(type("Half", (Odd,), {"state": lambda self: {}}), **tiny)
