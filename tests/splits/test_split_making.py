import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import write_json
from fpad_bench.protocol.leakage import leakage_of
from fpad_bench.splits.draw import broken_ties, follow, is_possible
from fpad_bench.splits.making import make_split, save_split
from fpad_bench.splits.split import Recipe, load_split
from fpad_bench.splits.verifying import verify_splits

OWN = ["Biking", "Knitting", "Rowing", "Sewing", "Singing", "Welding", "Yoga", "Yawning"]


@pytest.fixture(autouse=True)
def work_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root(tmp_path):
    """A data set of one's own, in which every Knitting video holds Sewing too."""
    rows = [(f"{side}{name}", name, side) for name in OWN for side in ("training", "test")]
    rows += [(f"{side}Knitting", "Sewing", side) for side in ("training", "test")]
    folder = tmp_path / "root" / "mine" / "annotations"
    folder.mkdir(parents=True)
    lines = [f"{video},1,2,{label},{side},9\n" for video, label, side in rows]
    (folder / "all.csv").write_text("video,start,end,label,subset,duration\n" + "".join(lines))
    return folder.parents[1]


@given(
    st.lists(st.tuples(*[st.sampled_from(OWN)] * 2), max_size=4), st.integers(1, 7), st.integers()
)
def test_a_draw_has_its_size_and_keeps_its_ties(ties, size, seed):
    recipe = Recipe("random", seed, size, ties)
    if not is_possible(OWN, recipe):
        with pytest.raises(UserError):
            follow(OWN, recipe)
        return
    novel = follow(OWN, recipe)
    assert len(set(novel)) == size
    assert novel == follow(OWN[::-1], recipe)
    assert not broken_ties(ties, set(OWN) - set(novel), novel)


def test_make_regenerates_a_published_split():
    split = make_split("activitynet12", seed=2, vocabularies="sports1m")
    assert split.name == "strict_randomSplit2"
    assert split.novel == load_split("activitynet12", split.name).novel


@pytest.mark.parametrize("share", [0, 25, 50, 75, 100])
def test_the_share_that_overlaps_is_as_asked(share):
    split = make_split("activitynet12", vocabularies="sports1m", level="direct", share=share)
    assert len(leakage_of(split, ["sports1m"]).overlapping) == share // 5
    assert verify_splits([save_split(split)])[0].faults == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--vocabulary kinetics400", "19 of its 20 classes overlap kinetics400"),
        ("--vocabulary kinetics400 --novel 2", "No controlled split exists"),
        ("--vocabulary sports1m", "--level direct --novel 7"),
        ("--vocabulary sports1m --level direct --share 25", "--novel 10"),
        ("--novel 20", "1 base"),
        ("--share 50", "needs a --vocabulary"),
        ("--vocabulary sports1m --share 101", "0 to 100"),
        ("--name ../up", "cannot name"),
        ("--name randomSplit2", "published"),
    ],
)
def test_an_impossible_request_says_why(cli, options, message):
    status, out, error = cli("splits", "make", "--dataset", "thumos14", *options.split())
    assert (status, out) == (2, "")
    assert message in error


@pytest.mark.parametrize("writable", [True, False])
def test_a_split_of_your_own_data_is_found_by_name(cli, root, writable):
    (root / "mine").chmod(0o755 if writable else 0o555)
    assert cli("splits", "make", "--dataset", "mine", "--data", root)[0] == 0
    assert (root / "mine" / "splits").exists() == writable
    split = load_split("mine", "randomSplit1", root)
    assert len(split.novel) == 5
    assert ("Knitting" in split.novel) == ("Sewing" in split.novel)
    assert cli("splits", "verify", "--dataset", "mine", "--data", root)[0] == 0
    assert "randomSplit1" in cli("splits", "show", "--dataset", "mine", "--data", root)[1]


def test_a_built_in_data_sets_folder_is_left_alone(root):
    (root / "thumos14").mkdir()
    split = make_split("thumos14", seed=9, root=root)
    assert save_split(split, root=root).parts[0] == "fpad_splits"
    assert load_split("thumos14", "randomSplit9", root) == split


def test_nothing_is_replaced_without_force(root, tmp_path):
    first, second = (make_split("mine", novel=size, name="s", root=root) for size in (3, 4))
    path = save_split(first, root=root)
    assert save_split(first, root=root) == path
    (tmp_path / "notes.json").write_text("mine")
    for out in (None, tmp_path / "notes.json"):
        with pytest.raises(UserError, match="--force"):
            save_split(second, out, root=root)
    assert load_split("mine", path) == first
    save_split(second, root=root, force=True)
    assert load_split("mine", "s", root) == second


def test_import_takes_other_spellings_and_tells_of_broken_ties(cli, tmp_path):
    (tmp_path / "novel.txt").write_text("cliff diving\nHigh_Jump\n")
    words = (
        "splits",
        "import",
        "--dataset",
        "thumos14",
        "--novel",
        "novel.txt",
        "--name",
        "theirs",
    )
    assert "base Diving shares its videos with novel CliffDiving" in cli(*words)[2]
    assert load_split("thumos14", "theirs").novel == ["CliffDiving", "HighJump"]
    assert "Base Diving is tied" in cli("splits", "verify", "theirs", "--dataset", "thumos14")[1]
    assert "both list" in cli(*words, "--base", "novel.txt")[2]
    (tmp_path / "novel.txt").write_text("HighJumps\n")
    assert "is 'HighJump'" in cli(*words)[2]


def test_a_split_made_without_ties_verifies():
    split = make_split("thumos14", ties=False, seed=2, novel=10, name="loose")
    assert ("Diving" in split.novel) != ("CliffDiving" in split.novel)
    assert verify_splits([save_split(split)])[0].faults == []


def swapped(split, novel, base):
    trade = {novel: base, base: novel}
    sides = {
        side: sorted(trade.get(n, n) for n in getattr(split, side)) for side in ("base", "novel")
    }
    return replace(split, **sides)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda s: replace(s, name="other"), "hash"),
        (lambda s: replace(s, base=[*s.base, "HighJump"]).sealed(), "disjoint"),
        (lambda s: replace(s, base=[*s.base, "Knitting"]).sealed(), "no class Knitting"),
        (lambda s: swapped(s, "HighJump", "Diving").sealed(), "tied"),
        (lambda s: swapped(s, "HighJump", "Billiards").sealed(), "other classes"),
        (lambda s: replace(s, recipe=replace(s.recipe, table_hash="0")).sealed(), "table"),
        (lambda s: replace(s, novel=[]).sealed(), "$.novel"),
    ],
)
def test_verify_finds_each_fault(cli, tmp_path, change, fault):
    write_json(tmp_path / "s.json", change(load_split("thumos14", "controlled_randomSplit1")))
    status, out, _ = cli("splits", "verify", "s.json", "--json")
    assert status == 2
    assert fault in " ".join(json.loads(out)[0]["faults"])


def test_audit_counts_seen_classes_and_broken_ties(cli, tmp_path):
    folder = tmp_path / "theirs|" / "THUMOS14"
    folder.mkdir(parents=True)
    (folder / "novel.txt").write_text("Billiards\nCricketShot\nHighJump\n")
    assert cli("splits", "audit", ".", "--out", "out")[0] == 0
    [split] = json.loads((tmp_path / "out" / "audit.json").read_text())["splits"]
    assert split["seen"]["sports1m"] == {"direct": 2, "strict": 3}
    assert split["broken_ties"] == [["CricketBowling", "CricketShot"]]
    assert "| theirs\\|/THUMOS14 | 1 | 3 | 2 |" in (tmp_path / "out" / "audit.md").read_text()
