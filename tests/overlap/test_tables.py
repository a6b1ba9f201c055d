import json

import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.overlap.matcher import match as matcher
from fpad_bench.overlap.publish import table_text
from fpad_bench.overlap.tables import FAMILIES, find_overlap, published_review, table_path
from fpad_bench.overlap.vocabularies import Vocabulary, load_vocabulary, vocabulary_names

MINE = Vocabulary("mine", ("decathlon", "spinning poi", "yoga"))


def relations(*arguments, **options):
    return {row.name: row.relation for row in find_overlap(*arguments, **options).classes}


@pytest.mark.parametrize("family", sorted(set(FAMILIES.values())))
def test_published_tables_are_current(family):
    for name in vocabulary_names():
        published = table_path(family, name).read_bytes()
        assert published == table_text(family, name), "run python -m fpad_bench.overlap.publish"


@pytest.mark.parametrize("dataset", FAMILIES)
def test_reviews_cover_every_class_and_name_only_real_ones(dataset):
    review = published_review(FAMILIES[dataset])
    assert set(load_vocabulary(dataset).classes) <= set(review.classes)
    real = {name for one in review.complete_for for name in load_vocabulary(one).classes}
    assert {pair.name for one in review.classes.values() for pair in one.pairs()} <= real
    assert review.labelled_by == "model-labelled"


@pytest.mark.parametrize(
    ("dataset", "vocabulary", "direct", "strict"),
    [
        ("thumos14", "sports1m", 7, 0),
        ("thumos14", "kinetics400", 1, 1),
        ("activitynet12", "sports1m", 61, 45),
        ("activitynet13", "kinetics700", 31, 1),
    ],
)
def test_clean_counts_are_those_in_the_docs(dataset, vocabulary, direct, strict):
    found = list(relations(load_vocabulary(dataset).classes, vocabulary).values())
    assert (found.count("none") + found.count("related"), found.count("none")) == (direct, strict)


def test_no_review_gives_the_matcher_alone(cli):
    def frisbee(*options):
        words = ("overlap", "--dataset", "thumos14", "--vocabulary", "sports1m", "--json")
        rows = json.loads(cli(*words, *options)[1])["classes"]
        return next(row for row in rows if row["name"] == "FrisbeeCatch")

    assert frisbee()["matches"][0]["name"] == "ultimate (sport)"
    assert frisbee("--no-review")["relation"] == "none"


def test_a_union_takes_the_closest_relation(cli, tmp_path):
    (tmp_path / "classes.txt").write_text("Diving\nKnitting\nJuggling clubs\n")
    (tmp_path / "seen.txt").write_text("knitting\n")
    words = ("--classes", tmp_path / "classes.txt", "--vocabulary", "hmdb51", tmp_path / "seen.txt")
    rows = json.loads(cli("overlap", *words, "--json")[1])["classes"]
    assert [[match["vocabulary"] for match in row["matches"][:1]] for row in rows] == [
        ["hmdb51"],
        ["seen.txt"],
        [],
    ]
    assert "Of 3 classes, 2 overlap hmdb51 or seen.txt" in cli("overlap", *words)[1]


def test_a_published_review_leaves_other_data_sets_alone():
    assert relations(["Spinning"], "kinetics400") == {"Spinning": "broader"}
    assert relations(["Spinning"], "kinetics400", dataset="activitynet12") == {
        "Spinning": "related"
    }


def test_your_review_adds_and_strikes_matches(tmp_path):
    review = tmp_path / "review.toml"
    review.write_text(
        '[classes."high jump"]\nrelated = ["Decathlon"]\nreason = "One event of it."\n'
        '[classes.Spinning]\nnone = ["spinning poi"]\nreason = "Indoor cycling."\n'
    )
    names = ["HighJump", "Spinning", "Yoga"]
    assert list(relations(names, MINE).values()) == ["none", "broader", "same"]
    assert list(relations(names, MINE, review=review).values()) == ["related", "none", "same"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[classes.Yoga]\nsame = ["yoga"]', "reason"),
        ('[classes.Yoga]\nequal = ["yoga"]\nreason = "r"', "equal"),
        ('[classes.Yogga]\nreason = "r"', "'Yogga'"),
        ('[classes.Yoga]\nsame = ["yoga"]\nnone = ["yoga"]\nreason = "r"', "two relations"),
        ("[classes", "review.toml"),
    ],
)
def test_a_faulty_review_is_refused(tmp_path, text, cause):
    (tmp_path / "review.toml").write_text(text)
    with pytest.raises(UserError, match=cause):
        find_overlap(["Yoga"], MINE, review=tmp_path / "review.toml")


def test_results_are_cached_by_content(monkeypatch):
    first = relations(["Hot yoga"], MINE)
    monkeypatch.delattr(matcher, "match_classes")
    assert relations(["Hot yoga"], MINE) == first == {"Hot yoga": "narrower"}
    with pytest.raises(ImportError):
        relations(["Hot yoga"], Vocabulary("mine", ("judo",)))
