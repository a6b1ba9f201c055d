import shutil

import pytest

from fpad_bench.overlap.lexicon.entries import FOLDER, activities
from fpad_bench.overlap.matcher import cached
from fpad_bench.overlap.matcher.mentions import mentions
from fpad_bench.overlap.matcher.phrases import index
from fpad_bench.overlap.vocabularies import load_vocabulary, vocabulary_names

TEMPLATES = "something_something_v2"


# MultiTHUMOS names stages of activities, which the lexicon holds as their kinds and moves.
@pytest.mark.parametrize(
    "name", sorted({*vocabulary_names()} - {"imagenet1k", "multithumos", TEMPLATES})
)
def test_every_class_is_exactly_one_activity(name):
    for one in load_vocabulary(name).classes:
        found = mentions(one)
        if len(found) > 1:  # Such a name is listed as having several meanings.
            owners = [m for m in found if one.lower() not in m.activity.alone]
            assert len(owners) <= 1, one
        else:
            assert [mention.extent for mention in found] == ["whole"], one


def test_every_template_mentions_its_verb():
    for template in load_vocabulary(TEMPLATES).classes:
        assert any(mention.extent != "gear" for mention in mentions(template)), template


def test_a_name_stands_once():
    for spelling, owners in index().by_spelling.items():
        assert len({one for one in owners if spelling not in one.alone}) <= 1, spelling


def test_links_lead_to_entries_and_never_in_a_circle():
    for activity in activities().values():
        assert {*activity.kind_of, *activity.move_of, *activity.related} <= activities().keys(), (
            activity.name
        )
        assert activity not in activity.ancestors


def test_every_phrase_finds_its_activity():
    for activity in activities().values():
        for phrase in activity.names + activity.kinds:
            text = " ".join(slot.split("/")[0] for slot in phrase.split())
            found = [mention.activity for mention in mentions(text)]
            assert any(activity in (one, *one.ancestors) for one in found), phrase


def test_every_file_says_who_labelled_it():
    for file in FOLDER.rglob("*.toml"):
        assert "Model-labelled" in "".join(file.read_text("utf-8").splitlines()[:2]), file.name


def test_a_change_to_the_lexicon_leaves_cached_verdicts_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(cached, "FOLDER", shutil.copytree(FOLDER, tmp_path / "lexicon"))
    before = cached._matcher_hash.__wrapped__()
    with (cached.FOLDER / "activities" / "water.toml").open("a") as file:
        file.write('["pond dipping"]\n')
    assert cached._matcher_hash.__wrapped__() != before
