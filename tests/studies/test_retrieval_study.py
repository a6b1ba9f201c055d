"""The published retrieval study, and a planted leak for its measure."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

from fpad_bench.backbones.pretraining import pretrain_c3d
from fpad_bench.data.toy.motions import ALIASES, CLASSES, VOCABULARY
from fpad_bench.extraction.extract import extract
from fpad_bench.overlap.review import read_review
from fpad_bench.report.table_formats import as_csv
from fpad_bench.report.tables import shown
from fpad_bench.results.retrieval import load_leakage, published_folder
from fpad_bench.retrieval.contrasts import contrasts_of
from fpad_bench.retrieval.measure import measure_leakage
from fpad_bench.retrieval.presentation import extra_gain_table, score_table
from fpad_bench.retrieval.summary import summary_of
from fpad_bench.studies import retrieval

ANALYSES = ["stills", "stills-matcher", "clips"]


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


@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_published_gains_and_tables_follow_from_the_published_scores(analysis):
    found = load_leakage(published_folder(analysis))
    assert len(found.contrasts) == 6
    for one in found.contrasts:
        first, second = found.backbone(one.first), found.backbone(one.second)
        seen, others = (first.mean_ap(own) - second.mean_ap(own) for own in (one.seen, one.others))
        assert one.extra.value == pytest.approx(seen - others)
    assert found.summary == summary_of(found.backbones, found.contrasts)
    assert (published_folder(analysis) / "tables/extra_gain.csv").read_text() == as_csv(
        extra_gain_table(found)
    )


def test_the_manual_gives_the_published_figures():
    page = (Path(__file__).parents[2] / "docs/leakage-study.md").read_text()
    for analysis in ANALYSES:
        found = load_leakage(published_folder(analysis))
        assert all(shown(one.extra) in page for one in found.contrasts)
    stills = load_leakage(published_folder())
    assert stills.summary in page
    for row in score_table(stills).grid()[1]:
        assert " ".join(map(shown, row)) in re.sub(" +", " ", page)


def test_shuffling_truzes_labels_gives_false_alarms_about_one_time_in_twenty():
    stills = load_leakage(published_folder())
    stored = [one.false_alarms for one in stills.contrasts if not one.is_control]
    assert stored == pytest.approx([0.05] * 3, abs=0.01)
    (again,) = contrasts_of(stills.backbones[:2], np.zeros((2, 5)), stills.sources, shuffles=400)
    assert again.false_alarms == pytest.approx(0.05, abs=0.03)


def test_the_study_pools_both_collections_and_names_each_analysis(real_data, tmp_path, monkeypatch):
    def sizes(clips, out, **_):
        return out.name, {one.name: len([*one.iterdir()]) for one in Path(clips).iterdir()}

    monkeypatch.setattr(retrieval, "measure_leakage", sizes)
    found = retrieval.retrieval_study(real_data / "ucf101_stills", real_data / "video", tmp_path)
    assert [name for name, _ in found.values()] == ANALYSES
    assert found["clips"][1] == load_leakage(published_folder("clips")).items
