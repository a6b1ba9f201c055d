"""Slow and paid methods: no answer is lost or asked for twice."""

import importlib
import json
import threading
from pathlib import Path

import numpy as np
import pytest

from fpad_bench import Method, UserError, estimate_run, run, sweep
from fpad_bench.protocol.tracks import TRACKS
from fpad_bench.runs.estimate import estimate
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from tests import tiny_video
from tests.tiny import as_words

SOURCE = """
from fpad_bench import Answer, Cost, Method, MethodSettings

CALLS, FAULTS, BEFORE = [], {}, [lambda: None]

class Paid(Method):
    revision, repeatable, private_settings = 1, False, "address"

    class Settings(MethodSettings):
        address: str = ""
        end: float = 6

    def cost(self, task):
        return Cost(calls=2, frames=8)

    def detect(self, task):
        CALLS.append(task.seed)
        fault = FAULTS.pop(len(CALLS), None)
        BEFORE[0]()
        if isinstance(fault, Exception):
            raise fault
        rows = fault or [(task.seed % 5, self.settings.end, task.seed % len(task.supports), 1)]
        return Answer(rows, {"tokens": 10}, [f"reply {task.seed}"])

class Repeats(Paid):
    revision, repeatable = 1, True

class Together(Paid):
    revision, episodes_at_once = 1, 4
"""


@pytest.fixture
def paid(project):
    Path("mine.py").write_text(SOURCE)
    return importlib.import_module("mine")


@pytest.mark.parametrize("name", ["Paid", "Together"])
@pytest.mark.parametrize("fault", [RuntimeError("no credit"), [(5, 1, 0, 1)]])
def test_after_an_error_only_the_rest_is_asked(paid, tiny, name, fault, capsys):
    paid.FAULTS[18] = fault
    with pytest.raises((RuntimeError, UserError)):
        run(f"mine:{name}", **tiny)
    assert "episodes are answered and kept" in capsys.readouterr().err
    resumed = run(f"mine:{name}", **tiny)
    assert (len(paid.CALLS), len(set(paid.CALLS))) == (31, 30)
    assert (resumed.result.usage, resumed.result.method.repeatable) == ({"tokens": 300}, False)
    lines = resumed.path.with_suffix(".replies.jsonl").read_text().splitlines()
    assert {json.loads(line)["replies"][0] for line in lines} == {f"reply {n}" for n in paid.CALLS}
    assert run(f"mine:{name}", retrain=True, **tiny).path == resumed.path
    assert len(paid.CALLS) == 61


@pytest.mark.parametrize(("track", "calls"), [("five-way", 30), ("one-way", 150)])
def test_a_longer_run_reuses_the_answers_of_a_shorter_one(paid, tiny, track, calls):
    run("mine:Paid", track=track, **tiny | {"episodes": 10})
    longer = run("mine:Paid", track=track, **tiny).path
    assert len(paid.CALLS) == calls
    assert run("mine:Paid", track=track, retrain=True, **tiny).path == longer


def test_an_answer_that_a_kill_cut_off_is_asked_again(paid, tiny):
    whole = run("mine:Paid", **tiny).path
    (store,) = Path("cache").rglob("*.answers")
    store.write_bytes(store.read_bytes()[:-7])
    assert [run("mine:Paid", **tiny).path for _ in "ab"] == [whole, whole]
    assert len(paid.CALLS) == 31


def test_other_code_settings_or_features_meet_no_stale_answer(paid, tiny, project):
    done = run("mine:Paid", **tiny)
    run("mine:Paid", settings={"end": 7}, **tiny)
    assert len(paid.CALLS) == 60
    queries = np.load(done.path.with_suffix(".npz"))["queries"].tolist()
    file = tiny["data"] / f"tiny/features/marks/{queries[0]}.npy"
    np.save(file, 2 * np.load(file))
    run("mine:Paid", **tiny)
    assert len(paid.CALLS) == 60 + queries.count(queries[0])
    project.restart()
    Path("mine.py").write_text(SOURCE + "# An edit.")
    run("mine:Paid", **tiny)
    assert len(importlib.import_module("mine").CALLS) == 30


def test_answers_that_vary_are_found_early_and_are_not_kept(paid, tiny):
    paid.FAULTS[3] = [(0, 1.5, 0, 1)]
    with pytest.raises(UserError, match="repeatable = False"):
        run("mine:Repeats", **tiny)
    assert len(paid.CALLS) == 3
    assert estimate_run("mine:Repeats", tiny.pop("dataset"), tiny).answered == 0


def test_episodes_are_asked_at_once(paid, tiny):
    paid.BEFORE[0] = threading.Barrier(4, timeout=60).wait
    together = run("mine:Together", **tiny | {"episodes": 8}).result
    paid.BEFORE[0] = lambda: None
    assert together.metrics == run("mine:Paid", **tiny | {"episodes": 8}).result.metrics


@pytest.mark.parametrize("name", ["Paid", "Together"])
def test_the_cap_holds_and_a_dry_run_counts_what_is_left(paid, tiny, cli, name):
    words = ["run", "--model", f"mine:{name}", *as_words(tiny)]
    (before,) = json.loads(cli(*words, "--dry-run", "--json")[1])
    assert (before["episodes"], before["calls"], before["frames"], paid.CALLS) == (30, 60, 240, [])
    status, _, err = cli(*words, "--max-calls", 21)
    assert (status, len(paid.CALLS)) == (2, 10)
    assert "10 of 30 episodes are answered and kept" in err
    assert "In all: 40 call(s) left" in cli(*words, "--dry-run")[1]
    assert cli(*words, "--max-calls", 40)[0] == 0


def test_a_dry_run_of_asking_anew_counts_all(paid, tiny):
    run("mine:Paid", **tiny)
    job = prepare(RunSpec.from_arguments(tiny | {"model": "mine:Paid"}))
    assert (estimate(job).calls, estimate(job, anew=True).calls) == (0, 60)


def test_a_cap_is_refused_where_its_answers_would_be_lost(paid, tiny):
    with pytest.raises(UserError, match="not kept"):
        run(type("Typed", (paid.Paid,), {}), max_calls=10, **tiny)
    assert not paid.CALLS


def test_a_private_setting_is_written_nowhere_and_keeps_the_answers(paid, tiny, capsys):
    first = run("mine:Paid", settings={"address": "secret-1"}, **tiny)
    assert run("mine:Paid", settings={"address": "secret-2"}, **tiny).path == first.path
    assert len(paid.CALLS) == 30
    out = tiny.pop("out")
    plan = [RunSpec(model="mine:Paid", settings={"address": "secret-3"}, **tiny)]
    written = [repr(sweep(plan, out=out, dry_run=True)), *capsys.readouterr()]
    files = [*out.rglob("*.*"), *Path("cache").rglob("*.*")]
    assert "secret-" not in "".join(written) + str([file.read_bytes() for file in files])


def test_parts_of_answers_go_with_the_answers_that_no_longer_hold(paid, tiny):
    run("mine:Repeats", **tiny)
    (store,) = Path("cache").rglob("*.answers")
    store.with_suffix(".partial").write_text("stale")
    paid.FAULTS[len(paid.CALLS) + 1] = [(0, 1.5, 0, 1)]
    run("mine:Repeats", **tiny)
    assert not store.with_suffix(".partial").exists()


def test_no_thread_outlives_a_refused_run(paid, tiny):
    class Drifts(paid.Paid):
        repeatable, episodes_at_once = True, 4

        def detect(self, task):
            paid.CALLS.append(threading.current_thread())
            return [(0, 2 + len(paid.CALLS), 0, 1)]

    with pytest.raises(UserError, match="repeatable = False") as caught:
        run(Drifts, **tiny)
    assert caught.traceback  # It keeps the test's frames alive, as a notebook would.
    assert {one for one in paid.CALLS if one.is_alive()} == {threading.current_thread()}


class Looks(Method):
    inputs, uses_text, pretrained_on = ("video",), True, ()

    def detect(self, task):
        times = np.arange(task.query.duration)
        frames = task.query.frames_at(times + 0.5, (2, 2)).mean((1, 2))
        rows = []
        for label, name in enumerate(task.class_names):
            shown = times[np.isclose(frames, tiny_video.COLOURS[name], atol=30).all(1)]
            if name in tiny_video.NOVEL and len(shown):
                rows.append((shown[0], shown[-1] + 1, label, 1))
        return rows


@pytest.mark.parametrize("track", TRACKS.values(), ids=TRACKS)
def test_a_method_that_reads_frames_needs_no_backbone(track, tmp_path):
    options = tiny_video.write(tmp_path) | {"backbone": None, "track": track.name, "out": tmp_path}
    if track.is_zero_shot:
        options |= {"ways": None, "episodes": None}
        with pytest.raises(UserError, match="uses_text = True"):
            run(type("Vectors", (Looks,), {"zero_shot": True}), **options)
    else:
        options |= {"ways": min(track.ways, 2), "negatives": 0}
    result = run(Looks, **options).result
    assert (result.score, result.features.backbone, result.lineage) == (1, "no backbone", [])
    with pytest.raises(UserError, match="Leave out --features"):
        run(Looks, features="any", **options)
