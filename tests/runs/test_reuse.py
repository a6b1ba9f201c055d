"""Work is reused, and runs are averaged, only if all that they used is the same."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fpad_bench import Method, UserError, load_results, run, sweep
from fpad_bench.methods.registry import BUILT_IN
from fpad_bench.results.record import load_record
from fpad_bench.runs import sources
from fpad_bench.runs.job import keeps_model, prepare
from fpad_bench.runs.spec import RunSpec
from tests.tiny import as_words

pytestmark = pytest.mark.usefixtures("project")

SOURCE = """
import importlib, importlib.util, runpy, sys
from pathlib import Path
import numpy as np
from fpad_bench import Method

def by_spec(path):
    spec = importlib.util.spec_from_file_location("anything", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module

def from_neighbour():
    sys.path.insert(0, "../neighbour")
    import network
    return network

ON_IMPORT = {on_import}

class Mine(Method):
    {declared}
    def train(self, data):
        self.end = ON_IMPORT + float({in_train})
    def state(self):
        return {{"end": np.array(self.end)}}
    def load_state(self, state):
        self.end = float(state["end"])
    def detect(self, task):
        return [(0, self.end, 0, 1)]
"""
WAYS_TO_LOAD = {
    "importlib": ("helper.py", 0, "importlib.import_module('helper').END"),
    "a spec": ("helper.py", 0, "by_spec('helper.py').END"),
    "runpy": ("helper.py", 0, "runpy.run_path('helper.py')['END']"),
    "a neighbouring checkout": ("../neighbour/network.py", 0, "from_neighbour().END"),
    "a spec, on import": ("helper.py", "by_spec('helper.py').END", 0),
    "a file of data": ("end.txt", 0, "Path('end.txt').read_text()[6:]"),
    "a file of data, on import": ("end.txt", "float(Path('end.txt').read_text()[6:])", 0),
}


def save(on_import=2, in_train=0, declared="training_files = ()"):
    text = SOURCE.format(on_import=on_import, in_train=in_train, declared=declared)
    Path("mine.py").write_text(text)


def put(file, end):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(f"END = {end}\n")


def learned(path):
    return load_record(path).predictions.found.end[0]


@pytest.mark.parametrize("way", WAYS_TO_LOAD)
def test_an_edit_to_any_file_that_was_used_meets_no_stale_model(tiny, project, way):
    file, *expressions = WAYS_TO_LOAD[way]
    save(*expressions, declared="revision, training_files = 1, ()")
    found = []
    for end in (2, 2, 5):
        project.restart()
        put(file, end)
        result, path = run("mine:Mine", **tiny)
        found.append((learned(path), result.times.model_reused, file in result.files_read))
    assert found == [(2, False, True), (2, True, True), (5, False, True)]
    assert len(list(tiny["out"].rglob("*.json"))) == 2


def test_a_sweep_keeps_a_result_only_while_it_is_whole_and_its_files_are_unchanged(tiny):
    save(*WAYS_TO_LOAD["importlib"][1:])
    put("helper.py", 2)
    out = tiny.pop("out")
    plan = [RunSpec(model="mine:Mine", **tiny)]
    words = ["-m", "fpad_bench", "run", "--model=mine:Mine", *map(str, as_words(tiny))]
    first = subprocess.check_output([sys.executable, "-B", *words, "--out", out, "--json"])
    assert sweep(plan, out=out)[0].status == "kept"
    put("helper.py", 7)
    (outcome,) = sweep(plan, out=out)
    assert (outcome.status, learned(outcome.path)) == ("done", 7)
    table = load_results(out)
    assert table.entry.nunique() == 2
    assert json.loads(first)["id"][:12] in "".join(table.path)
    Path(outcome.path).write_text("")
    assert sweep(plan, out=out, dry_run=True)[0].status == "planned"


def test_another_version_of_a_library_meets_no_stale_model(tiny, monkeypatch):
    save()
    assert run("mine:Mine", **tiny).result.libraries["numpy"] == np.__version__
    monkeypatch.setattr("fpad_bench.runs.sources._version", lambda name: "0.1")
    assert not run("mine:Mine", **tiny).result.times.model_reused


def test_a_reused_model_gives_the_entry_of_the_run_that_trained_it(tiny, project, capsys):
    save(*WAYS_TO_LOAD["importlib"][1:])
    put("helper.py", 2)
    first = run("mine:Mine", **tiny).result
    project.restart()
    again = run("mine:Mine", shots=2, **tiny).result
    assert (again.times.model_reused, again.entry) == (True, first.entry)
    assert "Reusing the model" in capsys.readouterr().err
    assert not run("mine:Mine", retrain=True, **tiny).result.times.model_reused


def test_a_model_is_reused_only_if_training_files_is_declared(tiny):
    save(declared="revision = 1")
    assert [run("mine:Mine", **tiny).result.times.model_reused for _ in "ab"] == [False, False]
    assert not prepare(RunSpec.from_arguments(tiny | {"model": "mine:Mine"})).may_reuse_result


def test_a_file_that_is_opened_again_and_again_is_not_hashed_each_time(tiny, monkeypatch):
    save(in_train="sum(float(Path('end.txt').read_text()[6:]) for _ in range(50)) / 50")
    put("end.txt", 2)
    hashed, sha256_of = [], sources.sha256_of
    monkeypatch.setattr(sources, "sha256_of", lambda path: hashed.append(path) or sha256_of(path))
    run("mine:Mine", **tiny)
    assert 0 < hashed.count(Path("end.txt").absolute()) < 5


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_work_of_every_built_in_method_is_reused(tiny, name):
    job = prepare(RunSpec.from_arguments(tiny | {"model": name}))
    assert job.may_reuse_result
    assert job.method.train is Method.train or keeps_model(job.method, job.sources)


def test_a_declared_file_counts_though_python_never_opens_it(tiny):
    save(declared="training_files = ['weights']")
    put("weights/a", 1)
    run("mine:Mine", **tiny)
    put("weights/a", 2)
    assert not run("mine:Mine", **tiny).result.times.model_reused


@pytest.mark.parametrize("fix", [lambda: save(5), lambda: put("helper.py", 5)])
def test_code_that_was_fixed_after_its_import_leaves_no_stale_model(tiny, project, fix, capsys):
    save("__import__('helper').END")
    put("helper.py", 2)
    importlib.import_module("mine")
    fix()
    old, path = run("mine:Mine", **tiny)
    assert learned(path) == 2
    assert "may have changed since Python read it" in capsys.readouterr().err
    assert not list(Path("cache").rglob("*.safetensors"))
    project.restart()
    new, path = run("mine:Mine", **tiny)
    assert (learned(path), new.entry == old.entry) == (5, False)


def test_a_checkpoint_is_dropped_if_a_file_of_the_killed_training_has_changed(tiny, project):
    in_train = "importlib.import_module('helper').END + self.resumed()"
    resumed = (
        "training_files = ()\n    def resumed(self):\n"
        "        if self.setup.checkpoint.exists(): return 10\n"
        "        self.setup.checkpoint.touch()\n"
        "        if 'stop' in sys.argv[-1]: __import__('os')._exit(9)\n"
        "        return 0"
    )
    save(0, in_train, resumed)
    words = ["-B", "-m", "fpad_bench", "run", "--model=mine:Mine", *map(str, as_words(tiny))]
    put("helper.py", 2)
    assert subprocess.run([sys.executable, *words, "--out=stop"]).returncode == 9
    (checkpoint,) = Path("cache/models").glob("*.checkpoint")
    put("helper.py", 3)
    assert learned(run("mine:Mine", **tiny).path) == 3
    assert checkpoint.exists()


SCRIPT = """
import configparser, sys
import numpy as np
import fpad_bench

CONFIG = configparser.ConfigParser()
CONFIG["model"] = {{"end": sys.argv[1]}}

class Mine(fpad_bench.Method):
    {declared}
    def train(self, data):
        self.end = CONFIG.getfloat("model", "end")
    def state(self):
        return {{"end": np.array(self.end)}}
    def load_state(self, state):
        self.end = float(state["end"])
    def detect(self, task):
        return [(0, self.end, 0, 1)]

for seed in (0, 1):
    fpad_bench.run(Mine, seed=seed, **{options})
"""


@pytest.mark.parametrize(
    ("declared", "ends", "entries"),
    [
        ("training_files = ()", "23", 2),
        ("training_files = ()", "22", 2),
        ("revision, training_files = 1, ()", "23", 1),
    ],
)
def test_a_script_never_overwrites_or_reuses_the_work_of_another_value(
    tiny, declared, ends, entries
):
    options = {name: str(one) if isinstance(one, Path) else one for name, one in tiny.items()}
    Path("train.py").write_text(SCRIPT.format(declared=declared, options=options))
    for end in ends:
        subprocess.check_call([sys.executable, "train.py", end])
    assert sorted(map(learned, tiny["out"].rglob("*.json"))) == sorted(map(int, ends * 2))
    table = load_results(tiny["out"])
    assert (table.entry.nunique(), set(table.method)) == (entries, {"train:Mine"})


def test_other_predictions_never_replace_a_result(tiny, capsys):
    Path("mine.py").write_text(
        "import fpad_bench\nEND = 2\nclass Mine(fpad_bench.Method):\n  revision = 1\n"
        "  def detect(self, task): return [(0, END, 0, 1)]"
    )
    module = importlib.import_module("mine")
    first = run(module.Mine, **tiny).path
    assert run(module.Mine, **tiny).path == first
    module.END = 5
    assert (learned(run(module.Mine, **tiny).path), learned(first)) == (5, 2)
    assert "Both results are kept" in capsys.readouterr().err


@pytest.mark.parametrize("declared", ["pass", "revision = 1"])
def test_a_notebook_class_is_always_trained_and_each_definition_is_an_entry(tiny, declared):
    notebook, results = {"__name__": "__main__"}, []
    for end in (2, 3):
        cell = SOURCE.format(on_import=end, in_train=0, declared=f"training_files = (); {declared}")
        exec(cell, notebook)
        results += [run(notebook["Mine"], shots=shots, **tiny) for shots in (1, 2)]
    assert [learned(one.path) for one in results] == [2, 2, 3, 3]
    assert not any(one.result.times.model_reused for one in results)
    assert len({one.result.entry for one in results}) == (2 if declared == "pass" else 1)


def test_runs_without_a_revision_that_read_different_files_are_not_averaged(tiny):
    save(*WAYS_TO_LOAD["a file of data"][1:])
    put("end.txt", 2)
    run("mine:Mine", **tiny)
    put("end.txt", 7)
    run("mine:Mine", seed=1, **tiny)
    with pytest.raises(UserError, match="its method read another end"):
        load_results(tiny["out"])
    assert learned(run("mine:Mine", **tiny).path) == 7
    assert load_results(tiny["out"]).entry.nunique() == 1


@pytest.mark.parametrize("in_a_run", [False, True])
def test_a_file_that_the_process_wrote_earlier_is_an_input(tiny, in_a_run):
    Path("writer.py").write_text("import pathlib; pathlib.Path('end.txt').write_text('END = 2')")
    if in_a_run:
        writes = {"detect": lambda *_: importlib.import_module("writer") and []}
        assert "end.txt" not in run(type("Writes", (Method,), writes), **tiny).result.files_read
    else:
        importlib.import_module("writer")
    save(*WAYS_TO_LOAD["a file of data"][1:])
    assert "end.txt" in run("mine:Mine", **tiny).result.files_read


def test_a_declared_revision_is_the_entry_whatever_the_comments(tiny, project):
    entries = []
    for declared in ("revision = 1", "revision = 1  # A comment.", "revision = 2"):
        project.restart()
        save(declared=declared)
        entries.append(run("mine:Mine", **tiny).result.method)
    assert entries[0].code_hash != entries[1].code_hash
    assert entries[0].identity() == entries[1].identity() != entries[2].identity()
    assert type("Child", (sys.modules["mine"].Mine,), {}).revision is None


def test_features_are_not_among_the_files_of_a_method(tiny, monkeypatch):
    monkeypatch.setattr("fpad_bench.data.features.store.CACHE_BYTES", 0)
    reads = type("Reads", (Method,), {"detect": lambda _, t: [(0, len(t.query.features), 0, 1)]})
    assert not [name for name in run(reads, **tiny).result.files_read if name.endswith(".npy")]


@pytest.mark.parametrize("damage", [lambda b: b[:20], lambda b: b[:-1] + b"\x41", lambda b: b""])
def test_a_damaged_cached_model_is_trained_again(tiny, damage, capsys):
    save()
    run("mine:Mine", **tiny)
    (model,) = Path("cache/models").glob("*.safetensors")
    model.write_bytes(damage(model.read_bytes()))
    result, path = run("mine:Mine", **tiny)
    assert (learned(path), result.times.model_reused) == (2, False)
    assert "is damaged" in capsys.readouterr().err


def test_a_sweep_from_a_notebook_runs_the_file_as_it_is_now(tiny):
    save()
    importlib.import_module("mine")
    save(5)
    out = tiny.pop("out")
    (outcome,) = sweep([RunSpec(model="mine:Mine", **tiny)], out=out)
    assert (outcome.error, learned(outcome.path)) == (None, 5)


def test_an_unwritable_folder_is_found_before_training(tiny):
    Path("taken").touch()
    save(in_train="1 / 0")
    for option in ({"out": "taken/results"}, {"out": "/proc"}):
        with pytest.raises(UserError, match=f"{option['out']}.*cannot write there"):
            run("mine:Mine", **tiny | option)
