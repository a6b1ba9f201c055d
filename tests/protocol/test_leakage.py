import subprocess
import sys

import pytest
from msgspec.structs import replace

import fpad_bench
from fpad_bench.overlap.vocabularies import Vocabulary, load_vocabulary, vocabulary_hash
from fpad_bench.protocol.leakage import Leakage, derived_leakage, leakage_of
from fpad_bench.splits.importing import import_split
from fpad_bench.splits.making import make_split
from fpad_bench.splits.split import Closest, Recipe, Split, load_split
from tests.tiny import CLASSES

ATHLETICS = load_split("thumos14", "controlled_randomSplit1")
OWN = ["Knitting", "Welding", "Yoga"]
LINEAGES = [
    ([], "controlled", "strict"),
    (["Sports-1M"], "controlled", "direct"),
    (["imagenet1k"], "controlled", "direct"),
    (["imagenet1k", "sports1m"], "controlled", "direct"),
    (["kinetics400"], "overlapping", None),
    (["sports1m", "ucf101"], "overlapping", None),
    (["thumos14"], "overlapping", None),
    (["activitynet13"], "overlapping", None),
    (["web", "kinetics400"], "overlapping", None),
    (["sports1m", "web"], "unknown", None),
    (["unknown"], "unknown", None),
    (["imagenet21k"], "unknown", None),
    (["sports1m", "kinetics4000"], "unknown", None),
    (["missing.txt"], "unknown", None),
    ([""], "unknown", None),
]


@pytest.fixture(autouse=True)
def work_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root(tmp_path):
    """A data set of one's own, and `seen.txt`, a pretraining list that it does not overlap."""
    folder = tmp_path / "mine" / "annotations"
    folder.mkdir(parents=True)
    rows = [f"{side}{name},1,2,{name},{side},9\n" for name in OWN for side in ("training", "test")]
    (folder / "all.csv").write_text("video,start,end,label,subset,duration\n" + "".join(rows))
    (tmp_path / "seen.txt").write_text("golf\njudo\n")
    return tmp_path


def own_split(*novel):
    recipe = Recipe("imported", 0, len(novel))
    return Split(dataset="mine", name="s", base=["Yoga"], novel=list(novel), recipe=recipe)


def review_text(classes=OWN, top='complete_for = ["hmdb51"]', row=""):
    return top + "".join(f'\n[classes.{name}]\n{row}\nreason = "A test."' for name in classes)


def checked(split, lineage, root):
    """The status, which must be the same when derived again from the result."""
    leakage = leakage_of(split, lineage, root, root)
    assert derived_leakage(leakage, split.dataset, split.novel, lineage) == leakage
    return leakage


@pytest.mark.parametrize(("lineage", "status", "level"), LINEAGES)
def test_status_follows_the_lineage_and_not_the_name(lineage, status, level):
    leakage = checked(ATHLETICS, lineage, None)
    assert (leakage.status, leakage.level) == (status, level)
    assert bool(leakage.overlapping) == (status == "overlapping")
    assert list(leakage.base_relations) == ATHLETICS.novel


def test_classes_in_doubt_have_no_relation():
    assert leakage_of(ATHLETICS, ["web"]).relations == {}
    padded = leakage_of(load_split("thumos14", "paper_11_9"), ["sports1m", "web"])
    assert padded.overlapping == list(padded.relations) == ["CleanAndJerk", "FrisbeeCatch"]


def test_the_matcher_alone_shows_an_overlap_but_never_its_absence(root, capsys):
    assert checked(own_split("Golf", "Knitting"), ["seen.txt"], root).relations == {"Golf": "same"}
    assert checked(own_split("Knitting"), ["mine"], root).status == "overlapping"
    leakage = checked(own_split("Knitting"), ["seen.txt"], root)
    assert (leakage.status, leakage.unreviewed, leakage.relations) == ("unknown", ["seen.txt"], {})
    assert "no reviewed verdict against seen.txt for Knitting" in leakage.doubts[0]
    assert f"--write-review {root / 'mine' / 'review.toml'}" in capsys.readouterr().err


def test_names_that_say_nothing_are_never_controlled(root):
    (root / "german.txt").write_text("Hochsprung\nWeitsprung\nGolf spielen\n")
    assert checked(ATHLETICS, ["german.txt"], root).status == "unknown"
    assert checked(own_split("Reiten", "Fechten"), ["hmdb51"], root).status == "unknown"


@pytest.mark.parametrize("carried", [False, True])
@pytest.mark.parametrize(
    ("text", "status"),
    [
        (review_text(), "controlled"),
        (review_text(top='complete_for = ["HMDB-51", "ucf101"]'), "controlled"),
        (review_text(row='narrower = ["Fencing"]'), "overlapping"),
        ("", "unknown"),
        (review_text([]), "unknown"),
        (review_text(["Knitting"]), "unknown"),
        (review_text(top=""), "unknown"),
        (review_text(top="", row='none = ["fencing"]'), "unknown"),
        (review_text(top='complete_for = ["kinetics400"]'), "unknown"),
        (review_text(row="confirmed = false"), "unknown"),
        (review_text(row='nearest = ["fencing"]\n# confirmed = false'), "unknown"),
        (review_text(row='same = ["fenzing"]'), "unknown"),
    ],
)
def test_controlled_needs_a_verdict_for_every_novel_class(root, text, status, carried):
    review = root / ("carried.toml" if carried else "mine/review.toml")
    review.write_text(text)
    split = own_split("Knitting", "Welding")
    if carried:
        options = {"vocabularies": "hmdb51", "share": 100} if status == "overlapping" else {}
        options = options or {"vocabularies": "hmdb51", "level": "direct"}
        split = make_split("mine", novel=2, review=review, root=root, **options)
    assert checked(split, ["hmdb51"], root).status == status


@pytest.mark.parametrize(
    ("row", "status"), [("", "overlapping"), ('none = ["yoga"]', "controlled")]
)
def test_silence_does_not_clear_a_class_of_the_same_name(root, row, status):
    (root / "mine/review.toml").write_text(review_text(OWN, 'complete_for = ["kinetics400"]', row))
    split = replace(own_split("Yoga"), base=["Knitting"])
    assert checked(split, ["kinetics400"], root).status == status


def test_every_vocabulary_of_the_lineage_needs_its_verdicts(root):
    (root / "mine" / "review.toml").write_text(review_text())
    split, lineage = own_split("Knitting"), ["hmdb51", "seen.txt"]
    assert checked(split, lineage, root).unreviewed == ["seen.txt"]
    top = 'complete_for = ["old.txt"]\nlists = {"old.txt" = ["golf", "judo"]}'
    (root / "mine" / "review-2.toml").write_text(review_text(top=top))
    assert checked(split, lineage, root).label == "controlled (strict)"
    (root / "seen.txt").write_text("golf\njudo\nchess\n")
    assert checked(split, lineage, root).status == "unknown"


def test_a_file_name_alone_does_not_say_which_list_was_reviewed(root):
    text = review_text(top='complete_for = ["seen.txt"]')
    (root / "mine" / "review.toml").write_text(text)
    assert checked(own_split("Knitting"), ["seen.txt"], root).status == "unknown"
    options = {"vocabularies": "seen.txt", "review": root / "mine" / "review.toml", "novel": 2}
    assert checked(make_split("mine", root=root, **options), ["seen.txt"], root).level == "strict"


def test_where_reviews_differ_the_overlap_counts(root):
    (root / "mine" / "review-a.toml").write_text(review_text(row='same = ["fencing"]'))
    (root / "mine" / "review-b.toml").write_text(review_text())
    assert checked(own_split("Knitting"), ["hmdb51"], root).status == "overlapping"


def test_random_and_imported_splits_can_carry_a_review(root):
    (root / "r.toml").write_text(review_text())
    (root / "novel.txt").write_text("Knitting\nYoga\n")
    drawn = make_split("mine", novel=2, review="r.toml", root=root)
    assert drawn.novel == make_split("mine", novel=2, root=root).novel
    for split in (drawn, import_split("mine", "novel.txt", name="s", review="r.toml", root=root)):
        assert checked(split, ["hmdb51"], root).status == "controlled"


def test_the_hash_of_a_review_in_a_released_split_proves_nothing(root):
    vocabularies = {"hmdb51": vocabulary_hash(load_vocabulary("hmdb51"))}
    recipe = Recipe("controlled", 1, 1, vocabularies=vocabularies, review_hash="0" * 64)
    for relation, status in (("none", "unknown"), ("same", "overlapping")):
        closest = {"hmdb51": {"Knitting": Closest(relation)}}
        split = replace(own_split("Knitting"), recipe=recipe, closest_pretraining=closest)
        assert checked(split, ["hmdb51"], root).status == status


def test_a_review_cannot_clear_a_published_overlap(root):
    (root / "r.toml").write_text(review_text(["GolfSwing"], 'complete_for = ["sports1m"]'))
    split = make_split(
        "thumos14", vocabularies="sports1m", novel=8, review="r.toml", level="direct"
    )
    assert checked(split, ["sports1m"], root).overlapping == ["GolfSwing"]


def test_any_toy_backbone_has_a_reviewed_status():
    split = replace(own_split("Rising", "Diving"), dataset="toy", base=["Falling"])
    assert leakage_of(split, [Vocabulary("a", ("fall", "Soaring"))]).label == "controlled (strict)"
    assert leakage_of(split, [Vocabulary("a", ("fall", "ascent"))]).overlapping == ["Rising"]
    assert leakage_of(split, [Vocabulary("a", ("fall", "judo"))]).status != "controlled"


@pytest.mark.parametrize("lineage", [["kinetics400"], ["sports1m"], ["web"], ["hmdb51"], []])
def test_an_edited_status_is_found(lineage):
    honest = leakage_of(ATHLETICS, lineage)
    clean = dict.fromkeys(ATHLETICS.novel, "none")
    forged = Leakage("controlled", "strict", [], clean, honest.base_relations)
    edits = [replace(honest, status=status) for status in ("controlled", "overlapping", "unknown")]
    edits += [forged, replace(honest, level="strict"), replace(forged, relations={})]
    for edited in edits:
        derived = derived_leakage(edited, "thumos14", ATHLETICS.novel, lineage)
        assert (derived == edited) == (edited == honest)


@pytest.mark.parametrize(
    ("dataset", "vocabulary", "unreviewed", "label"),
    [
        ("thumos14", "hmdb51", True, "unknown"),
        ("thumos14", "imagenet1k", True, "controlled (direct)"),
        ("thumos14", "kinetics400", False, "overlapping"),
        ("mine", "hmdb51", True, "unknown"),
        ("mine", "hmdb51", False, "unknown"),
    ],
)
def test_a_released_controlled_result_needs_grounds(dataset, vocabulary, unreviewed, label):
    clean = dict.fromkeys(ATHLETICS.novel, "none")
    stored = Leakage("controlled", "strict", [], clean, unreviewed=[vocabulary] * unreviewed)
    derived = derived_leakage(stored, dataset, ATHLETICS.novel, [vocabulary])
    assert derived.label == label
    assert bool(derived.doubts) == (label == "unknown")
    assert derived_leakage(derived, dataset, ATHLETICS.novel, [vocabulary]) == derived


def test_base_relations_come_from_todays_table_and_not_the_file():
    split = replace(ATHLETICS, novel=["CliffDiving"], base=["Billiards", "Diving"])
    assert leakage_of(split, []).base_relations == {"CliffDiving": "narrower"}


def test_built_in_data_needs_no_wordnet_and_listing_no_numpy():
    script = """
import sys
from fpad_bench.overlap.vocabularies import Vocabulary, vocabulary_names
from fpad_bench.splits.split import load_split, split_names
assert len(vocabulary_names()) == 14 and "paper_11_9" in split_names("thumos14")
assert "numpy" not in sys.modules
from fpad_bench.protocol.leakage import leakage_of
for dataset in ("thumos14", "multithumos", "activitynet12", "activitynet13"):
    leakage_of(load_split(dataset, "randomSplit1"), [*vocabulary_names(), "web"])
assert "nltk" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_run_reads_the_review_beside_its_data(tiny):
    card = tiny["data"] / "tiny" / "features" / "marks" / "features.json"
    card.write_text(card.read_text().replace("[]", '["imagenet1k"]'))
    assert fpad_bench.run(model="sliding-window", **tiny).result.leakage.status == "unknown"
    text = review_text(CLASSES, 'complete_for = ["imagenet1k"]')
    (tiny["data"] / "tiny" / "review.toml").write_text(text)
    assert (
        fpad_bench.run(model="sliding-window", **tiny).result.leakage.label == "controlled (strict)"
    )
