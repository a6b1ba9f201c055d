from collections import Counter
from types import SimpleNamespace

import numpy as np

from fpad_bench.backbones.adapter import pretrain_adapter
from fpad_bench.data.dataset import load_dataset
from fpad_bench.data.records import Grid, Instance, Video
from fpad_bench.results.files import find_runs
from fpad_bench.studies import paired_adapters
from fpad_bench.studies.paired_adapters import labelled_rows, pretraining_classes

NOVEL, OTHERS = list("abcdefgh"), list("stuvwxyz")


def test_adapters_have_equally_many_classes_and_each_is_seen_equally_often():
    for seen in (0, 2, 4, 6, 8):
        lists = [pretraining_classes(NOVEL, OTHERS, seen, seed) for seed in range(4)]
        assert {(len({*one}), len({*one} & {*NOVEL})) for one in lists} == {(8, seen)}
        counts = Counter(name for one in lists for name in one)
        assert {counts[name] for name in NOVEL} == {seen // 2}


def test_no_row_of_a_video_with_an_unseen_class_is_trained_on():
    videos = {
        "0": Video("0", None, 5, (Instance(0, 2, "a"), Instance(4, 5, "base"))),
        "10": Video("10", None, 5, (Instance(0, 2, "a"), Instance(3, 4, "unseen"))),
    }
    features = SimpleNamespace(
        load=lambda name: int(name) + np.arange(5)[:, None], grid=lambda _: Grid(1, 1)
    )
    rows = labelled_rows(features, videos, ["a"], {"unseen"})
    assert [own.ravel().tolist() for own in rows] == [[0, 1], [2, 3]]


def test_an_adapter_brings_a_class_together_and_follows_its_seed():
    random = np.random.default_rng(0)
    classes = [random.normal(np.eye(16)[n] * 2, 1, (200, 16)).astype(np.float32) for n in range(3)]
    adapted, again = (pretrain_adapter(classes, 0, 40)(classes[0]) for _ in range(2))
    plain = classes[0] / np.linalg.norm(classes[0], axis=1, keepdims=True)
    assert (adapted @ adapted.T).mean() > (plain @ plain.T).mean() + 0.15
    assert np.array_equal(adapted, again)


def test_a_shrunken_study_keeps_the_supports_from_its_adapters(tmp_path, monkeypatch):
    for name, value in {"_SEEN": (2,), "_SEEDS": (0,), "_STEPS": 1}.items():
        monkeypatch.setattr(paired_adapters, name, value)
    pretrained_on = set()

    def watched(features, videos, *classes):
        pretrained_on.update(videos)
        return labelled_rows(features, videos, *classes)

    monkeypatch.setattr(paired_adapters, "labelled_rows", watched)
    paired_adapters.paired_adapters_study(tmp_path, tmp_path / "out", ["sliding-window"])
    halved = load_dataset(paired_adapters.DATASET, tmp_path)
    assert len(pretrained_on) == len(halved.training) == 100
    assert pretrained_on.isdisjoint(halved.training | halved.test)
    leakage = {run.result.features.name: run.result.leakage for run in find_runs(tmp_path / "out")}
    assert leakage["reference"].status == "unknown"
    assert len(leakage["saw-2-of-8-seed0"].overlapping) == 2
    assert not leakage["saw-2-of-8-seed0"].unreviewed
