import subprocess
import sys

import pytest

from fpad_bench.protocol.leakage import leakage_of
from fpad_bench.splits.making import make_split
from fpad_bench.splits.split import Recipe, Split, load_split

ATHLETICS = load_split("thumos14", "controlled_randomSplit1")


def own_split(*novel):
    recipe = Recipe("imported", 0, len(novel))
    return Split(dataset="mine", name="s", base=["Yoga"], novel=list(novel), recipe=recipe)


@pytest.mark.parametrize(
    ("lineage", "status", "level"),
    [
        ([], "controlled", "strict"),
        (["Sports-1M"], "controlled", "direct"),
        (["imagenet1k"], "controlled", "strict"),
        (["kinetics400"], "overlapping", None),
        (["sports1m", "ucf101"], "overlapping", None),
        (["thumos14"], "overlapping", None),
        (["activitynet13"], "overlapping", None),
        (["web", "kinetics400"], "overlapping", None),
        (["sports1m", "web"], "unknown", None),
        (["unknown"], "unknown", None),
        (["sports1m", "kinetics4000"], "unknown", None),
        (["missing.txt"], "unknown", None),
        ([""], "unknown", None),
    ],
)
def test_status_follows_the_lineage_and_not_the_name(lineage, status, level):
    leakage = leakage_of(ATHLETICS, lineage)
    assert (leakage.status, leakage.level) == (status, level)
    assert bool(leakage.overlapping) == (status == "overlapping")
    assert list(leakage.base_relations) == ATHLETICS.novel


def test_classes_in_doubt_have_no_relation():
    assert leakage_of(ATHLETICS, ["web"]).relations == {}
    padded = leakage_of(load_split("thumos14", "paper_11_9"), ["sports1m", "web"])
    assert padded.overlapping == list(padded.relations) == ["CleanAndJerk", "FrisbeeCatch"]


def test_class_lists_are_found_beside_the_features(tmp_path):
    (tmp_path / "seen.txt").write_text("riding a bike\n")
    assert leakage_of(own_split("Biking", "Knitting"), ["seen.txt"], tmp_path).overlapping == [
        "Biking"
    ]
    assert leakage_of(own_split("Knitting"), ["seen.txt"], tmp_path).status == "controlled"
    assert leakage_of(own_split("Knitting"), ["mine"], tmp_path).status == "overlapping"


def test_names_that_say_nothing_are_never_controlled():
    assert leakage_of(own_split("class_1", "class_2"), ["hmdb51"]).status == "unknown"


def test_a_splits_own_review_holds_but_cannot_clear_a_published_overlap(tmp_path):
    seen, review = tmp_path / "seen.txt", tmp_path / "review.toml"
    seen.write_text("golf\n")
    review.write_text(
        '[classes.GolfSwing]\nnone = ["golf", "pitch and putt", "match play"]\nreason = "A test."'
    )
    options = {"review": review, "level": "direct"}
    split = make_split("thumos14", vocabularies=seen, novel=19, seed=2, **options)
    assert "GolfSwing" in split.novel
    assert leakage_of(split, ["seen.txt"], tmp_path).status == "controlled"
    split = make_split("thumos14", vocabularies="sports1m", novel=8, **options)
    assert leakage_of(split, ["sports1m"]).overlapping == ["GolfSwing"]


def test_built_in_data_needs_no_wordnet_and_listing_no_numpy():
    script = """
import sys
from fpad_bench.overlap.vocabularies import vocabulary_names
from fpad_bench.splits.split import load_split, split_names
assert len(vocabulary_names()) == 13 and "paper_11_9" in split_names("thumos14")
assert "numpy" not in sys.modules
from fpad_bench.protocol.leakage import leakage_of
for dataset in ("thumos14", "activitynet12", "activitynet13"):
    leakage_of(load_split(dataset, "randomSplit1"), [*vocabulary_names(), "web"])
assert "nltk" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
