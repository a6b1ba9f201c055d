"""A result records the code that ran, and a cached model is used only when it is the right one."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fpad_bench import Method, UserError, run
from fpad_bench.results.record import load_record
from fpad_bench.runs.code_hash import code_of
from tests.tiny import as_words, edit_annotations

SOURCE = """
from pathlib import Path
import numpy as np
from fpad_bench import Method
from helper import EXTRA

class Mine(Method):
    {declared}
    def train(self, data):
        self.end = {end} + EXTRA + float(Path("weights.txt").read_text())
    def state(self):
        return {{"end": np.array(self.end)}}
    def load_state(self, state):
        self.end = float(state["end"])
    def detect(self, task):
        return [(0, self.end, 0, 1)]
"""
DECLARED = 'training_files = ["weights.txt"]'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("FPAD_BENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    Path("helper.py").write_text("EXTRA = 0\n")
    Path("weights.txt").write_text("0")
    save(2)
    yield
    for name in ("mine", "helper"):
        sys.modules.pop(name, None)


def save(end, declared=DECLARED):
    Path("mine.py").write_text(SOURCE.format(end=end, declared=declared))


def learned(path):
    return load_record(path).predictions.found.end[0]


def in_a_new_process(tiny):
    words = ["-m", "fpad_bench", "run", "--model=mine:Mine", "--json", *map(str, as_words(tiny))]
    result = json.loads(subprocess.check_output([sys.executable, "-B", *words]))
    return result, learned(next(tiny["out"].rglob(f"*{result['id'][:12]}.json")))


@pytest.mark.parametrize(
    "fix", [lambda: save(5), lambda: Path("helper.py").write_text("EXTRA = 3\n")]
)
def test_code_that_was_fixed_after_its_import_leaves_no_stale_model(tiny, fix, capsys):
    method = importlib.import_module("mine").Mine
    fix()
    old, path = run(method, **tiny)
    assert learned(path) == 2
    assert "may have changed since Python read it" in capsys.readouterr().err
    assert not list(Path("cache").rglob("*.safetensors"))
    new, end = in_a_new_process(tiny)
    assert end == 5
    assert new["method"]["code_hash"] != old.method.code_hash


def test_unedited_code_has_one_hash_everywhere_and_its_model_is_reused(tiny, capsys):
    first, _ = in_a_new_process(tiny)
    again, _ = run("mine:Mine", **tiny)
    assert (again.method.code_hash, again.times.model_reused) == (
        first["method"]["code_hash"],
        True,
    )
    assert "Reusing the model" in capsys.readouterr().err
    assert not run("mine:Mine", retrain=True, **tiny).result.times.model_reused


@pytest.mark.parametrize("declared", ["", DECLARED])
def test_a_changed_file_that_training_reads_meets_no_stale_model(tiny, declared):
    save(2, declared)
    assert learned(run("mine:Mine", **tiny).path) == 2
    Path("weights.txt").write_text("7")
    assert learned(run("mine:Mine", **tiny).path) == 9


@pytest.mark.parametrize("damage", [lambda b: b[:20], lambda b: b[:-1] + b"\x41", lambda b: b""])
def test_a_damaged_cached_model_is_trained_again(tiny, damage, capsys):
    run("mine:Mine", **tiny)
    (model,) = Path("cache/models").glob("*.safetensors")
    model.write_bytes(damage(model.read_bytes()))
    result, path = run("mine:Mine", **tiny)
    assert (learned(path), result.times.model_reused) == (2, False)
    assert "is damaged" in capsys.readouterr().err


def test_a_lazy_import_is_part_of_the_hash():
    Path("mine.py").write_text(
        "import fpad_bench\nclass Mine(fpad_bench.Method):\n  def detect(self, task):\n"
        "    import helper\n"
    )
    method, hashes = importlib.import_module("mine").Mine, []
    for value in (0, 1, 0):
        Path("helper.py").write_text(f"EXTRA = {value}\n")
        hashes.append(code_of(method).hash)
    assert hashes[0] == hashes[2] != hashes[1]


def test_notebook_classes_are_one_entry_only_if_they_are_the_same(tiny):
    notebook = {"__name__": "__main__", "Method": Method, "END": 2}
    cell = "class Mine(Method):\n  def detect(self, task): return [(0, END + {}, 0, 1)]"

    def entry(seed=0):
        return run(notebook["Mine"], seed=seed, **tiny).result.method.identity()

    exec(cell.format(0), notebook)
    first = entry()
    assert entry(seed=1) == first
    notebook["END"] = 3
    second = entry()
    exec(cell.format(1), notebook)
    assert len({first, second, entry()}) == 3


def test_a_variable_that_is_changed_after_the_import_makes_another_entry(tiny):
    module = importlib.import_module("mine")
    first = run(module.Mine, **tiny).result.method
    module.EXTRA = 4
    second, path = run(module.Mine, **tiny)
    assert learned(path) == 6
    assert second.method.identity() != first.identity()


def test_a_declared_revision_is_the_entry_whatever_the_comments(tiny):
    entries = []
    for declared in ("revision = 1", "revision = 1  # A comment.", "revision = 2"):
        save(2, declared)
        sys.modules.pop("mine", None)
        entries.append(run("mine:Mine", **tiny).result.method)
    assert entries[0].code_hash != entries[1].code_hash
    assert entries[0].identity() == entries[1].identity() != entries[2].identity()
    assert type("Child", (sys.modules["mine"].Mine,), {}).revision is None


def test_a_result_records_its_base_annotations_and_what_the_cuts_took(tiny):
    first = run("blind", **tiny).result.training
    assert first.instances + sum(first.lost.values()) == 3 * 6 * 3 + 5 * 2
    assert first.lost
    edit_annotations(tiny["data"], lambda videos: videos["training_baking_1"]["annotations"].pop())
    second = run("blind", **tiny).result.training
    assert (second.hash != first.hash, second.instances) == (True, first.instances - 1)


def in_units(convert):
    def detect(self, task):
        return [(*convert(np.array([t, t + 4.0])), 0, 1) for t in range(0, 40, 4)]

    return type("Windows", (Method,), {"detect": detect})


@pytest.mark.parametrize(
    ("convert", "fault"),
    [
        (lambda times: times * 25, "like frames"),
        (lambda times: times * 2, "like frames, rows"),
        (lambda times: times / 40, "like fractions"),
        (lambda times: times - 20, "negative times"),
        (lambda times: -times[::-1], "negative times"),
        (lambda times: times[[0, 0]], "no length"),
    ],
)
def test_times_that_are_not_seconds_are_refused(tiny, convert, fault):
    with pytest.raises(UserError, match=fault):
        run(in_units(convert), **tiny)
    assert not list(tiny["out"].rglob("*.json"))


def test_windows_may_reach_over_the_ends(tiny):
    assert run(in_units(lambda times: times + np.array([-1, 1])), **tiny).result.score > 0


def test_the_device_is_one_that_torch_accepts(tiny):
    import torch

    def detect(self, task):
        return torch.tensor([[0.0, 3, 0, 1]], device=self.setup.device, requires_grad=True)

    assert learned(run(type("OnDevice", (Method,), {"detect": detect}), **tiny).path) == 3


def test_an_unwritable_folder_is_found_before_training(tiny):
    Path("taken").touch()
    Path("weights.txt").write_text("training would fail on this")
    for option in ({"out": "taken/results"}, {"out": "/proc"}):
        with pytest.raises(UserError, match=f"{option['out']}.*cannot write there"):
            run("mine:Mine", **tiny | option)


class Batched(Method):
    episodes_per_batch = 7

    def answer(self, task, others):
        return [(1, 1 + task.supports[0][0].duration, 0, 1)]

    def detect_batch(self, tasks):
        return [self.answer(task, tasks) for task in tasks]


def test_a_batch_is_answered_as_its_episodes_are_one_by_one(tiny):
    alone = type("Alone", (Method,), {"detect": lambda self, task: Batched.answer(self, task, [])})
    assert run(Batched, **tiny).result.metrics == run(alone, **tiny).result.metrics


def test_an_answer_that_depends_on_its_batch_is_refused(tiny):
    def answer(self, task, others):
        return [(1, 5, 0, sum(one.query is task.query for one in others[1:]) + len(others))]

    with pytest.raises(UserError, match="no episode of a batch"):
        run(type("Peeks", (Batched,), {"answer": answer}), **tiny)
