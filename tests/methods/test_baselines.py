import numpy as np
import pytest

from fpad_bench import Clip, Task, run
from fpad_bench.methods.registry import BUILT_IN
from fpad_bench.protocol.views import Rows
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.testing import Tester
from fpad_bench.runs.training import trained_method
from tests import tiny as tiny_data

SEEING = [name for name in BUILT_IN if name != "blind"]
# Buffers shorter than the videos, so that their seams are tested too.
QUICK = {"steps": 120, "batch": 4, "buffer_cells": 48}


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    return tiny_data.write(tmp_path_factory.mktemp("tiny"))


def settings(name):
    return {} if name in ("blind", "sliding-window") else QUICK


def trained(name, options, **more):
    job = prepare(RunSpec(model=name, settings=settings(name) | more, **options))
    return trained_method(job)[0], job.benchmark


def detect(method, query, supports):
    encoded = [[method.encode_support(clip) for clip in clips] for clips in supports]
    return method.detect(Task(method.encode_query(query), encoded))


def clip(values):
    return Clip(len(values) / 2, lambda: Rows(values.astype(np.float32), 0.25, 0.5))


@pytest.mark.parametrize("name", SEEING)
def test_each_method_finds_plain_novel_classes_that_blind_cannot(name, options, tmp_path):
    blind = run("blind", out=tmp_path, **options).result
    result = run(name, settings=settings(name), out=tmp_path, **options).result
    assert result.episodes.fingerprint == blind.episodes.fingerprint
    assert result.metrics.pooled.at(0.5) > 0.6
    assert blind.metrics.pooled.at(0.5) < 0.3


@pytest.mark.parametrize("name", BUILT_IN)
def test_shared_encodings_change_no_detection(name, options):
    method, benchmark = trained(name, options)
    tester = Tester(method, benchmark.episodes, benchmark.inputs.source)
    found, score = tester.predict()
    for number in (3, 17):
        rows = np.column_stack([found.start, found.end, found.label, score])[found.video == number]
        assert np.array_equal(rows, tester.from_scratch(number))


@pytest.mark.parametrize("name", SEEING)
@pytest.mark.parametrize("rows", [1, 3, 500])
def test_any_query_length_and_uneven_shots_give_rows_inside_the_query(name, rows, options):
    rng = np.random.default_rng(0)
    query, *examples = (clip(rng.random((n, tiny_data.WIDTH))) for n in (rows, 1, 8, 200))
    for supports in ([examples[:1], examples[1:]], [examples]):
        found = detect(trained(name, options)[0], query, supports)
        assert np.isfinite(found).all()
        assert (found[:, :2] >= 0).all() and (found[:, :2] <= query.duration + 1e-4).all()


@pytest.mark.parametrize("threshold", ["proposal_threshold", "similarity_threshold"])
def test_each_of_fpads_thresholds_drops_detections(threshold, options):
    counts = []
    for value in (0, 0.99):
        method, benchmark = trained("fpad", options, **{threshold: value})
        tester = Tester(method, benchmark.episodes, benchmark.inputs.source)
        counts.append(len(tester.from_scratch(0)))
    assert counts[0] > counts[1]
