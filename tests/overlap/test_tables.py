import json

import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.data.toy.motions import CLASSES, MOTIONS
from fpad_bench.overlap.matcher import match as matcher
from fpad_bench.overlap.publish import published_tables
from fpad_bench.overlap.published import FAMILIES, published_review, review_named
from fpad_bench.overlap.tables import find_overlap
from fpad_bench.overlap.vocabularies import Vocabulary, load_vocabulary

MINE = Vocabulary("mine", ("decathlon", "spinning poi", "yoga"))


def relations(*arguments, **options):
    return {row.name: row.relation for row in find_overlap(*arguments, **options).classes}


def test_published_tables_are_current():
    for path, text in published_tables():
        assert path.read_bytes() == text, "run python -m fpad_bench.overlap.publish"


@pytest.mark.parametrize("dataset", FAMILIES)
@pytest.mark.parametrize("name", ["sports1m", "kinetics400", "kinetics710", "imagenet1k"])
def test_reviews_settle_every_class(dataset, name):
    vocabulary, classes = load_vocabulary(name), load_vocabulary(dataset).classes
    review = published_review(dataset, vocabulary)
    assert review.settled(classes, vocabulary) == set(classes)
    assert review.labelled_by == "model-labelled"


@pytest.mark.parametrize("dataset", FAMILIES)
def test_an_object_is_at_most_related(dataset):
    found = relations(load_vocabulary(dataset).classes, "imagenet1k")
    assert set(found.values()) == {"related", "none"}
    assert found.get("Cricket", found.get("CricketShot")) == "none"


def test_the_toy_review_follows_the_motions():
    review = review_named("toy")
    assert review.lists == {"motions": list(MOTIONS)}
    assert {name: verdict.same for name, verdict in review.classes.items()} == {
        name: [other for other in MOTIONS if MOTIONS[other] is motion]
        for name, motion in CLASSES.items()
    }


@pytest.mark.parametrize(
    ("dataset", "vocabulary", "direct", "strict"),
    [
        ("thumos14", "sports1m", 7, 0),
        ("thumos14", "kinetics400", 1, 1),
        ("multithumos", "sports1m", 33, 12),
        ("multithumos", "kinetics710", 5, 1),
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
    alone = frisbee("--no-review")
    assert not alone["reviewed"]
    assert all("score" in match for match in alone["matches"])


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
    assert "overlap hmdb51 or seen.txt: 2 of 3" in cli("overlap", *words)[1]


def test_a_published_review_leaves_other_data_sets_alone():
    assert not find_overlap(["Spinning"], "kinetics400").is_reviewed
    assert relations(["Spinning"], "kinetics400", dataset="activitynet12") == {
        "Spinning": "related"
    }


def test_your_review_adds_and_strikes_matches(tmp_path):
    review = tmp_path / "review.toml"
    review.write_text(
        '[classes."high jump"]\nrelated = ["Decathlon"]\nreason = "One event of it."\n'
        '[classes."Hot yoga"]\nnone = ["yoga"]\nreason = "A test."\n'
    )
    rows = find_overlap(["HighJump", "Hot yoga", "Yoga"], MINE, review=review).classes
    assert [row.relation for row in rows] == ["related", "none", "same"]
    assert not any(row.reviewed for row in rows), "pairs say nothing of the rest of the list"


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


def test_a_column_of_a_table_can_be_chosen(cli, tmp_path):
    (tmp_path / "verbs.csv").write_text("id,key,group\n1,fencing,sport\n2,knitting,craft\n")
    words = ("overlap", "--classes", tmp_path / "verbs.csv", "--vocabulary", "hmdb51", "--json")
    rows = json.loads(cli(*words, "--column", "key")[1])["classes"]
    assert [row["name"] for row in rows] == ["fencing", "knitting"]
