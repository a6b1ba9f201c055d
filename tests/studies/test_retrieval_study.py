"""The published retrieval study, and a planted leak for its measure."""

import csv

from fpad_bench.backbones.pretraining import pretrain_c3d
from fpad_bench.data.toy.motions import ALIASES, CLASSES, VOCABULARY
from fpad_bench.extraction.extract import extract
from fpad_bench.overlap.review import read_review
from fpad_bench.retrieval.measure import measure_leakage
from fpad_bench.studies import retrieval


def test_a_leak_planted_in_toy_is_found(tmp_path):
    seen, unrelated = sorted(CLASSES)[::2], sorted(VOCABULARY.keys() - ALIASES.keys())
    for name, classes in {"leaky": seen, "clean": unrelated}.items():
        pretrain_c3d(classes, tmp_path / f"{name}.safetensors", steps=200)
        extract("toy", tmp_path / f"{name}.safetensors", out=tmp_path / name)
    found = measure_leakage(dataset="toy", features=[tmp_path / "clean", tmp_path / "leaky"])
    (contrast,) = found.contrasts
    assert (contrast.first, contrast.seen, contrast.finding) == ("leaky", seen, "extra gain found")
    assert found.title == "toy (synthetic)"


def test_the_list_of_seen_classes_is_truzes(real_data):
    with (real_data / "overlap/truze_ucf101_vs_kinetics400.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert retrieval.TRUZE.read_text().split() == [r["class"] for r in rows if r["overlaps"] == "1"]


def test_the_review_settles_every_class_against_both_vocabularies():
    review = read_review(retrieval.REVIEW)
    assert [one.name for one in review.vocabularies] == ["kinetics400", "imagenet1k"]
    for vocabulary in review.vocabularies:
        assert review.settled(review.classes, vocabulary) == review.classes.keys()
