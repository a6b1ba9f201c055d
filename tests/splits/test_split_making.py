import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import write_json
from fpad_bench.data import reference
from fpad_bench.protocol.leakage import leakage_of
from fpad_bench.splits.draw import broken_ties, follow, is_possible
from fpad_bench.splits.families import family_members
from fpad_bench.splits.making import make_split
from fpad_bench.splits.saving import save_split
from fpad_bench.splits.split import Recipe, find_split, load_split
from fpad_bench.splits.verifying import verify_splits

OWN = ["Biking", "Knitting", "Rowing", "Sewing", "Singing", "Welding", "Yoga", "Yawning"]


@pytest.fixture(autouse=True)
def work_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root(tmp_path):
    """A data set of one's own, in which every Knitting video holds Sewing too."""
    rows = [(f"{side}{name}", name, side) for name in OWN for side in ("training", "test")]
    lines = [f"{video},1,2,{label},{side},9\n" for video, label, side in rows]
    lines += [f"{side}Knitting,3,4,Sewing,{side},9\n" for side in ("training", "test")]
    folder = tmp_path / "root" / "mine" / "annotations"
    folder.mkdir(parents=True)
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


def test_declared_parts_stay_with_their_whole(root):
    card = root / "mine" / "dataset.json"
    card.write_text(json.dumps({"ties": False, "parts": {"yoga": ["Yawning", "Rowing"]}}))
    novel = [set(make_split("mine", seed=seed, novel=4, root=root).novel) for seed in range(8)]
    assert {len(one & {"Yoga", "Yawning", "Rowing"}) for one in novel} == {0, 3}
    card.write_text(json.dumps({"parts": {"Yoga": ["Yawn"]}}))
    with pytest.raises(UserError, match=r"`parts` in dataset.json: mine has no class 'Yawn'"):
        make_split("mine", root=root)


def annotate(root, *lines):
    with (root / "mine" / "annotations" / "all.csv").open("a") as file:
        file.writelines(f"{line},9\n" for line in lines)


def test_a_class_that_one_subset_lacks_is_never_novel(root, capsys):
    annotate(root, "a,1,2,Juggling,training", "b,1,2,Skating,test")
    for seed in range(8):
        split = make_split("mine", seed=seed, novel=7, root=root)
        assert {"Juggling", "Skating"} <= set(split.base)
    assert "lack them: Juggling, Skating" in capsys.readouterr().err
    assert verify_splits([save_split(split, root=root)], root)[0].faults == []
    with pytest.raises(UserError, match=r"avoids Juggling, Skating\. Possible: --novel 8"):
        make_split("mine", novel=9, root=root)


def test_a_draw_leaves_every_base_class_something(root, capsys):
    annotate(root, "trainingYoga,0,5,Singing,training")
    splits = [make_split("mine", seed=n, novel=4, ties=False, root=root) for n in range(8)]
    assert not any("Singing" in one.novel and "Yoga" in one.base for one in splits)
    redrawn = next(one for one in splits if one.recipe.redraws)
    first = follow(OWN, replace(redrawn.recipe, redraws=0))
    assert ("Singing" in first, "Yoga" in first) == (True, False)
    assert verify_splits([save_split(redrawn, root=root)], root)[0].faults == []
    assert "all of" not in capsys.readouterr().err


def test_the_loss_of_base_instances_is_shown(cli, root, tmp_path):
    annotate(root, "trainingYoga,0,5,Singing,training")
    (tmp_path / "novel.txt").write_text("Singing\nRowing\n")
    words = ("--dataset", "mine", "--data", root)
    error = cli("splits", "import", *words, "--novel", "novel.txt", "--name", "s")[2]
    assert "loses 1 of 7 base instances (14%), and all of Yoga." in error
    assert "too few instances for 5 shots of Rowing, Singing" in error
    annotate(root, *(f"training{name},0,5,{one},training" for name in OWN for one in OWN))
    assert "(100%), and all of" in cli("splits", "make", *words, "--no-ties")[2]


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("development", [False, True])
def test_annotations_at_hand_change_no_published_draw(tmp_path, seed, development):
    shutil.copytree(reference.ANNOTATIONS, tmp_path / "thumos14" / "annotations")
    split = make_split("thumos14", seed=seed, development=development, root=tmp_path)
    assert split.novel == load_split("thumos14", split.name).novel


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
    assert "base Diving is tied to novel CliffDiving" in cli(*words)[2]
    assert load_split("thumos14", "theirs").novel == ["CliffDiving", "HighJump"]
    assert "Base Diving is tied" in cli("splits", "verify", "theirs", "--dataset", "thumos14")[1]
    assert "both list" in cli(*words, "--base", "novel.txt")[2]
    (tmp_path / "novel.txt").write_text("HighJumps\n")
    assert "is 'HighJump'" in cli(*words)[2]


def test_import_can_accept_a_broken_tie(cli, tmp_path):
    (tmp_path / "novel.txt").write_text("CliffDiving\nHighJump\n")
    words = ("--dataset", "thumos14", "--novel", "novel.txt", "--name", "theirs")
    assert "Doe, 2020" in cli("splits", "import", *words, "--no-ties", "--source", "Doe, 2020")[1]
    status, out, _ = cli("splits", "verify", "theirs", "--dataset", "thumos14")
    assert status == 0
    assert "Base Diving is tied to novel CliffDiving; the split is kept" in out


@pytest.mark.parametrize("as_folder", [False, True])
def test_import_takes_a_family(cli, tmp_path, as_folder):
    lists = {"split_2": ("HighJump", "Shotput"), "split_10": ("LongJump", "Billiards")}
    for name, (novel, base) in lists.items():
        (tmp_path / f"{name}.novel.txt").write_text(novel)
        (tmp_path / f"{name}.base.txt").write_text(base)
    files = [f"{name}.novel.txt" for name in lists] + ["--base"]
    files += [f"{name}.base.txt" for name in reversed(lists)]
    words = ("splits", "import", "--dataset", "thumos14", "--name", "theirs", "--novel")
    words += tuple(["."] if as_folder else files)
    assert cli(*words)[0] == 0
    family = [load_split("thumos14", name) for name in family_members("thumos14", "theirs")]
    assert [(one.name, *one.novel, *one.base) for one in family] == [
        ("theirs_2", "HighJump", "Shotput"),
        ("theirs_10", "LongJump", "Billiards"),
    ]
    assert cli("splits", "verify", "theirs", "--dataset", "thumos14")[1].count("ok  ") == 2

    find_split("thumos14", "theirs_2").unlink()
    (tmp_path / "split_10.novel.txt").write_text("PoleVault")
    assert "--force" in cli(*words)[2]
    assert family_members("thumos14", "theirs") == ["theirs_10"], "all or none are written"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("a1.txt b1.txt", "a last number of its own"),
        ("a1.txt a.txt", "a last number of its own"),
        ("a1.txt a2.txt --base b1.txt", "has the number 2"),
        (".", "holds no class list"),
    ],
)
def test_a_family_that_cannot_be_numbered_is_refused(cli, files, cause):
    words = ("splits", "import", "--dataset", "thumos14", "--name", "theirs", "--novel")
    assert cause in cli(*words, *files.split())[2]


@pytest.mark.parametrize("separator", [", ", ";", "\t", '","'])
def test_import_takes_a_list_on_one_line(cli, tmp_path, separator):
    (tmp_path / "novel.txt").write_text(separator.join(["Billiards", "high jump", "Shotput"]))
    cli("splits", "import", "--dataset", "thumos14", "--novel", "novel.txt", "--name", "theirs")
    assert load_split("thumos14", "theirs").novel == ["Billiards", "HighJump", "Shotput"]


def test_import_takes_folders_of_numbered_lists(cli, tmp_path):
    for side, names in {"test": ["HighJump", "Shotput"], "train": ["LongJump"] * 2}.items():
        (tmp_path / "lists" / side).mkdir(parents=True)
        (tmp_path / "lists" / side / "README").write_text("Our splits")
        for at, name in enumerate(names):
            (tmp_path / "lists" / side / f"split_{at}.list").write_text(name)
    words = ("splits", "import", "--dataset", "thumos14", "--name", "theirs", "--novel")
    assert "Give the folder of the novel lists: lists" in cli(*words, "lists")[2]
    assert cli(*words, "lists/test", "--base", "lists/train")[0] == 0
    split = load_split("thumos14", "theirs_1")
    assert (split.base, split.novel) == (["LongJump"], ["Shotput"])
    assert cli(*words, "lists/test", "--force")[0] == 0
    assert len(load_split("thumos14", "theirs_0").base) == 19


def test_class_ids_cannot_be_controlled(root):
    table = root / "mine" / "annotations" / "all.csv"
    for at, name in enumerate(OWN):
        table.write_text(table.read_text().replace(f",{name},", f",c00{at},"))
    with pytest.raises(UserError, match=r"are ids.*`class_names`"):
        make_split("mine", vocabularies="hmdb51", root=root)


def test_a_better_matcher_fails_a_split_only_for_a_new_overlap(root):
    split = make_split("mine", vocabularies="hmdb51", level="direct", novel=3, root=root)
    assert "Biking" in split.base

    def verified(**changes):
        recipe = replace(split.recipe, table_hash="of an older matcher", **changes)
        novel = follow(OWN, recipe)
        old = replace(split, recipe=recipe, novel=novel, base=sorted({*OWN} - {*novel})).sealed()
        return verify_splits([save_split(old, root=root, force=True)], root)[0]

    assert (verified().faults, len(verified().notes)) == ([], 1)
    assert "Biking is not clean" in verified(clean=["Biking", "Knitting", "Sewing"]).faults[0]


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
        (lambda s: replace(s, novel=[]).sealed(), "$.novel breaks split.schema.json"),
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
    page = " ".join((tmp_path / "out" / "audit.md").read_text().split())
    assert "| theirs\\|/THUMOS14 | 1 | 3 | 2 |" in page
