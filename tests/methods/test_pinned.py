"""Each revision of a built-in method has one output. After raising a revision, pin its output:

python -m tests.methods.test_pinned
"""

import json
from pathlib import Path

import numpy as np
import pytest

from fpad_bench.common.files import write_json
from fpad_bench.methods.registry import BUILT_IN, find_method
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.testing import Tester as _Tester
from fpad_bench.runs.training import trained_method

PINS = Path(__file__).with_name("pins.json")
ALL_TRACKS = ("blind", "sliding-window", "dense")
CASES = [(name, "five-way") for name in BUILT_IN]
CASES += [(name, track) for name in ALL_TRACKS for track in ("one-way", "zero-shot")]
OPENED = {}


def key_of(name, track):
    return f"{name}, revision {find_method(name)[1].revision}, {track}"


def output_of(name, track):
    """For a few development episodes: figures that rounding in another CPU hardly moves."""
    learns = "steps" in find_method(name)[1].Settings.__struct_fields__
    spec = RunSpec(
        model=name,
        dataset="thumos14",
        features="reference",
        track=track,
        queries="training",
        settings={"steps": 12} if learns else {},
    )
    job = prepare(spec, OPENED)
    method, workload = trained_method(job, retrain=True).method, job.workload
    tester = _Tester(method, workload.episodes, workload.inputs.source, job.novel_text)
    figures = []
    for number in range(4):
        rows = tester.from_scratch(number)
        start, end, label, score = rows[np.argsort(-rows[:, 3], kind="stable")].T
        # Weights by score, and not by rank, do not jump when two close scores swap.
        weights = np.exp(4 * (score - score[0]) / max(np.ptp(score), 1e-9))
        means = np.average([start, end - start, label + 1], axis=1, weights=weights)
        figures += [score[0], score[:10].mean(), *means]
    return [float(f"{value:.5g}") for value in figures]


@pytest.mark.parametrize(("name", "track"), CASES)
def test_the_output_is_that_of_the_declared_revision(name, track):
    pinned = json.loads(PINS.read_text()).get(key_of(name, track))
    assert pinned, f"This revision has no pin. {__doc__}"
    found, expected = (np.reshape(one, (-1, 5)) for one in (output_of(name, track), pinned))
    assert found[:, :2] == pytest.approx(expected[:, :2], rel=2e-3), "Raise its `revision`."
    # Another BLAS breaks ties between segments in another way, which moves the means by up to 1%.
    assert found[:, 2:] == pytest.approx(expected[:, 2:], rel=1.5e-2), "Raise its `revision`."


@pytest.mark.parametrize("name", BUILT_IN)
def test_it_says_what_it_is(name):
    method = find_method(name)[1]
    assert method.revision and method.description and method.citation
    assert method.reproduction == (name == "fpad")


if __name__ == "__main__":
    # An existing pin is never replaced: only a new revision gets another output.
    pins = json.loads(PINS.read_text()) if PINS.exists() else {}
    write_json(PINS, {key_of(*case): pins.get(key_of(*case)) or output_of(*case) for case in CASES})
