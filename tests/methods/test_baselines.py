import numpy as np
import pytest

from fpad_bench import Clip, Task, run
from fpad_bench.common.errors import UserError
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.registry import BUILT_IN, find_method
from fpad_bench.protocol.views import Rows
from fpad_bench.runs import testing
from fpad_bench.runs.job import prepare
from fpad_bench.runs.spec import RunSpec
from fpad_bench.runs.training import trained_method
from tests import tiny as tiny_data

SEEING = [name for name in BUILT_IN if name != "blind"]
LEARNED = ["matching-network", "cdc", "fpad", "fpad-plus"]
# Buffers shorter than the videos, so that their seams are tested too.
QUICK = {"steps": 120, "batch": 4, "buffer_cells": 48}


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    return tiny_data.write(tmp_path_factory.mktemp("tiny"))


def settings(name):
    return {} if name in ("blind", "sliding-window") else QUICK


def trained(name, options, **more):
    job = prepare(RunSpec(model=name, settings=settings(name) | more, **options))
    return trained_method(job)[0], job.workload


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
    method, workload = trained(name, options)
    tester = testing.Tester(method, workload.episodes, workload.inputs.source)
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


@pytest.mark.parametrize("name", LEARNED)
def test_one_way_scores_tell_queries_that_hold_the_class_from_those_that_do_not(name, options):
    one_way = options | {"ways": 1, "episodes": 15, "negatives": 60, "out": options["data"] / "out"}
    assert run(name, settings=QUICK, **one_way).result.metrics.pooled.at(0.5) > 0.6


@pytest.mark.parametrize("name", ["fpad", "fpad-plus"])
@pytest.mark.parametrize("dataset", ["thumos14", "activitynet12", "activitynet13", "toy", "own"])
@pytest.mark.parametrize("video", [False, True])
def test_every_anchor_fits_in_its_buffer_when_centred_on_a_cell(name, dataset, video):
    chosen = settings_for(find_method(name)[1], dataset, {}, video=video)
    assert max(chosen.anchors) <= chosen.buffer_cells - 1


@pytest.mark.parametrize("shots", [1, 5])
def test_fpad_trains_with_as_many_shots_as_it_tests_with(shots):
    spec = RunSpec(model="fpad", dataset="thumos14", features="reference", shots=shots, episodes=1)
    assert prepare(spec).settings.train_shots == shots


@pytest.mark.parametrize("name", ["phases", "length_weight", "margin_weight", "refinement_bins"])
def test_fpad_refuses_the_parts_of_fpad_plus(name):
    with pytest.raises(UserError, match=name):
        settings_for(find_method("fpad")[1], "thumos14", {name: 1})
