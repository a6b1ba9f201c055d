import json
import tomllib

import numpy as np
import pytest

from fpad_bench.common import sentences
from fpad_bench.common.errors import UserError
from fpad_bench.overlap import review_draft
from fpad_bench.overlap.review_draft import write_review
from fpad_bench.overlap.tables import find_overlap
from fpad_bench.overlap.vocabularies import Vocabulary, load_vocabulary

CLASSES = ["Fencing", "Knitting", "class_12", 'Odd "na\\me"\n[classes.x]\x7f']
THEIRS = Vocabulary("theirs.txt", ("judo", "knitting", "welding", "yoga"))


@pytest.fixture(autouse=True)
def without_the_hub_extra(monkeypatch):
    monkeypatch.setattr(review_draft, "find_spec", lambda name: None)


def rows_of(path):
    return tomllib.loads(path.read_text(encoding="utf-8"))["classes"]


def confirm(path, count=-1):
    path.write_text(path.read_text().replace("confirmed = false", "confirmed = true", count))


def test_a_draft_holds_every_class_doubtful_first(tmp_path):
    rows = rows_of(write_review(CLASSES, ["hmdb51", THEIRS], tmp_path / "r.toml"))
    assert sorted(rows) == sorted(CLASSES)
    assert list(rows).index("class_12") < list(rows).index("Fencing")
    assert (rows["Fencing"]["same"], rows["Knitting"]["same"]) == (["fencing"], ["knitting"])
    nearest = set(rows["Knitting"]["nearest"])
    assert nearest & set(load_vocabulary("hmdb51").classes)
    assert nearest & set(THEIRS.classes) == {"judo", "welding", "yoga"}


def test_only_confirmed_rows_are_reviewed(tmp_path):
    path = write_review(CLASSES, ["hmdb51", THEIRS], tmp_path / "r.toml")
    alone = find_overlap(CLASSES, THEIRS)
    assert find_overlap(CLASSES, THEIRS, review=path) == alone
    confirm(path, 1)
    rows = find_overlap(CLASSES, THEIRS, review=path).classes
    assert [row.name for row in rows if row.reviewed] == list(rows_of(path))[:1]
    confirm(path)
    reviewed = find_overlap(CLASSES, THEIRS, review=path)
    assert reviewed.is_reviewed
    assert [row.relation for row in reviewed.classes] == [row.relation for row in alone.classes]
    changed = Vocabulary(THEIRS.name, (*THEIRS.classes, "chess"))
    assert not any(row.reviewed for row in find_overlap(CLASSES, changed, review=path).classes)


def test_a_draft_keeps_every_direct_match(tmp_path):
    words = ["hot", "cold", "slow", "fast", "new", "old", "odd"]
    kinds = Vocabulary("kinds", tuple(f"{word} yoga" for word in words))
    row = rows_of(write_review(["Yoga"], kinds, tmp_path / "r.toml"))["Yoga"]
    assert sorted(row["same"] + row["broader"]) == sorted(kinds.classes)


def test_edits_are_never_overwritten_and_carry_over(tmp_path):
    path = write_review(["Knitting"], THEIRS, tmp_path / "r.toml")
    path.write_text(path.read_text().replace("related = []", 'related = ["welding"]'))
    confirm(path)
    edited = path.read_text()
    with pytest.raises(UserError, match="exists"):
        write_review(["Knitting"], THEIRS, path)
    assert path.read_text() == edited
    rows = rows_of(write_review(["Knitting", "Yoga"], THEIRS, tmp_path / "more.toml", review=path))
    assert [(name, row["confirmed"]) for name, row in rows.items()] == [
        ("Yoga", False),
        ("Knitting", True),
    ]
    assert rows["Knitting"]["related"] == ["welding"]


def test_the_encoder_ranks_and_decides_nothing(tmp_path, monkeypatch):
    def embed(texts, encoder):
        return np.array([[1, 0] if text in ("class 12", "wave") else [0, 1] for text in texts])

    def fail(texts, encoder):
        raise UserError("Cannot load it.")

    drafts = [rows_of(write_review(CLASSES, "hmdb51", tmp_path / "plain.toml"))]
    monkeypatch.setattr(review_draft, "find_spec", lambda name: True)
    for encode in (fail, embed):
        monkeypatch.setattr(sentences, "embed_sentences", encode)
        drafts.append(rows_of(write_review(CLASSES, "hmdb51", tmp_path / encode.__name__)))
    plain, offline, ranked = drafts
    assert offline == plain
    assert ranked["class_12"]["nearest"][0] == "wave" != plain["class_12"]["nearest"][0]
    for name in CLASSES:
        assert ranked[name] | {"nearest": []} == plain[name] | {"nearest": []}


def test_the_command_writes_where_runs_look(cli, tiny):
    words = ("overlap", "--dataset", "tiny", "--data", tiny["data"], "--vocabulary", "hmdb51")
    path = tiny["data"] / "tiny" / "review.toml"
    assert "Every run on tiny reads it" in cli(*words, "--write-review", path)[2]
    assert "No review covers 8 of the classes" in cli(*words)[1]
    confirm(path)
    assert all(row["reviewed"] for row in json.loads(cli(*words, "--json")[1])["classes"])
