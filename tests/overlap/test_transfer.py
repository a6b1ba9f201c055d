from itertools import permutations

import pytest

from fpad_bench.overlap.published import FAMILIES, published_review
from fpad_bench.overlap.transfer import ClassesOf, shared_classes
from fpad_bench.overlap.vocabularies import load_vocabulary

THUMOS, MULTI = (ClassesOf(n, load_vocabulary(n).classes) for n in ("thumos14", "multithumos"))
MINE = ClassesOf("mine", ["Fosbury", "Golf swing", "Knitting"])
TURNED = {"same": "same", "narrower": "broader", "broader": "narrower", "related": "related"}


@pytest.fixture(autouse=True)
def work_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def keep_review(tmp_path, dataset, text):
    folder = tmp_path / "fpad_splits" / dataset
    folder.mkdir(parents=True)
    (folder / "review.toml").write_text(text)


@pytest.mark.parametrize(
    ("one", "other"), [p for p in permutations(FAMILIES, 2) if FAMILIES[p[0]] != FAMILIES[p[1]]]
)
def test_built_in_data_sets_are_reviewed_against_each_other_alike(one, other):
    def pairs(dataset, against):
        classes, vocabulary = load_vocabulary(dataset).classes, load_vocabulary(against)
        review = published_review(dataset, vocabulary)
        assert review.settled(classes, vocabulary) == set(classes)
        listed = ((name, pair) for name in classes for pair in review.classes[name].pairs())
        return {(n, p.relation, p.name) for n, p in listed if p.name in vocabulary.classes}

    assert pairs(one, other) == {(b, TURNED[how], a) for a, how, b in pairs(other, one)}


def test_a_class_takes_its_parts_and_what_it_is_a_kind_of():
    found = shared_classes(["HammerThrow", "Shotput"], THUMOS, MULTI)
    assert found.reviewed
    assert found.overlapping["Throw"] == ["HammerThrow", "Shotput"]
    assert sorted(found.overlapping) == [
        *(f"HammerThrow{part}" for part in ("", "Release", "Spin", "WindUp")),
        *("ShotPutBend", "Shotput", "Throw"),
    ]


def test_all_overlaps_count_and_not_only_the_best_five():
    assert list(shared_classes(["Throw"], MULTI, THUMOS).overlapping) == [
        *("BaseballPitch", "CricketBowling", "HammerThrow"),
        *("JavelinThrow", "Shotput", "ThrowDiscus"),
    ]


def test_a_copy_with_fewer_classes_keeps_its_review():
    few = ClassesOf("multithumos", ["Jump", "Run"])
    assert shared_classes(["HighJump"], THUMOS, few) == ({"Jump": ["HighJump"]}, True)


def test_the_matcher_alone_is_no_review():
    found = shared_classes(["GolfSwing"], THUMOS, MINE)
    assert found == ({"Golf swing": ["GolfSwing"]}, False)


@pytest.mark.parametrize("knitting", ["[classes.Knitting]\nreason = 'r'\n", ""])
def test_your_review_of_the_other_data_set_serves_if_it_is_whole(tmp_path, knitting):
    keep_review(
        tmp_path,
        "mine",
        "complete_for = ['thumos14']\n[classes.Fosbury]\nnarrower = ['HighJump']\nreason = 'r'\n"
        f"[classes.'Golf swing']\nsame = ['GolfSwing']\nreason = 'r'\n{knitting}",
    )
    found = shared_classes(["HighJump"], THUMOS, MINE)
    assert found == ({"Fosbury": ["HighJump"]}, bool(knitting))


def test_your_review_adds_to_a_published_one_but_clears_nothing(tmp_path):
    keep_review(
        tmp_path,
        "thumos14",
        "complete_for = ['multithumos']\n"
        "[classes.HighJump]\nnone = ['HighJump', 'Jump']\nbroader = ['Fall']\nreason = 'r'\n",
    )
    found = shared_classes(["HighJump"], THUMOS, MULTI)
    assert list(found.overlapping) == ["Fall", "HighJump", "Jump"]
