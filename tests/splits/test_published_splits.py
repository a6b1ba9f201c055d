import json
from statistics import median

import pytest
from msgspec.structs import replace

from fpad_bench.common.hashing import digest
from fpad_bench.data.dataset import load_dataset
from fpad_bench.protocol.leakage import leakage_of
from fpad_bench.report.audit import audit_page
from fpad_bench.splits.audit import audit_splits
from fpad_bench.splits.classes import classes_of
from fpad_bench.splits.describing import closest_base
from fpad_bench.splits.split import load_split, published_folder, read_split
from fpad_bench.splits.verifying import split_schema, verify_splits

FILES = sorted(published_folder().glob("*/*.json"))
SPLITS = [read_split(path) for path in FILES]
FIRST = [split for split in SPLITS if split.dataset != "multithumos"]
FIVE_WAY = [s for s in FIRST if not s.name.startswith(("zero_shot", "common_action", "dev_"))]


def test_published_splits_never_change():
    assert digest([split.hash for split in FIVE_WAY])[:16] == "7c3d8f3b4f18fabd"
    assert digest([split.hash for split in FIRST])[:16] == "0a61b3808d874441"
    assert digest([split.hash for split in SPLITS if split not in FIRST])[:16] == "986fe8c35d4e051b"


def test_the_schema_is_current():
    schema = json.loads((published_folder().parent / "split.schema.json").read_text())
    assert schema == split_schema()


def test_they_verify_without_data():
    results = verify_splits()
    assert [result.faults for result in results] == [[]] * len(FILES)
    assert all(result.unchecked for result in results)


def test_they_verify_on_the_real_annotations(real_data, cli):
    status, out, _ = cli("splits", "verify", "--data", real_data, "--json")
    assert status == 0
    for split, one in zip(SPLITS, json.loads(out), strict=True):
        assert not one["faults"]
        assert len(one["unchecked"]) == (split.recipe.kind == "imported")
        assert len(one["notes"]) == len(split.recipe.broken_ties)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("kind", ["", "controlled_", "strict_"])
def test_activitynets_versions_share_their_novel_classes(kind, seed):
    old, new = (load_split(f"activitynet1{minor}", f"{kind}randomSplit{seed}") for minor in (2, 3))
    assert (len(old.base), len(old.novel), len(new.base)) == (80, 20, 180)
    assert {name.replace("Playing volley", "Volley") for name in old.novel} == set(new.novel)


def test_controlled_splits_are_controlled_for_their_vocabulary():
    for split in SPLITS:
        if split.recipe.level and not split.recipe.added:
            leakage = leakage_of(split, list(split.recipe.vocabularies))
            assert leakage.level in (split.recipe.level, "strict"), split.name


def test_activitynet_is_tuned_on_classes_that_are_never_tested():
    novel = {True: set(), False: set()}
    for split in FIVE_WAY:
        if split.dataset != "thumos14":
            names = (name.replace("Playing volley", "Volley") for name in split.novel)
            novel[split.recipe.kind == "development"].update(names)
    assert novel[True]
    assert novel[True].isdisjoint(novel[False])


@pytest.mark.parametrize("dataset", ["thumos14", "activitynet13"])
def test_imported_splits_hold_their_sources_lists(real_data, dataset):
    spelt = classes_of(dataset).spelt
    lists = {
        f"zero_shot_{sizes}_{n}": f"efficient_prompt/{dataset}/{sizes}/split_{n}."
        for sizes in ("75_25", "50_50")
        for n in range(10)
    }
    if dataset == "activitynet13":
        lists["common_action"] = "feng2018_fsqat/activitynet13/"
    for name, start in lists.items():
        split = load_split(dataset, name)
        assert "github.com" in split.recipe.source
        for side in ("base", "novel"):
            path = real_data / "published_splits" / f"{start}{side}.txt"
            assert getattr(split, side) == spelt(path.read_text().splitlines(), path)


@pytest.mark.parametrize(
    ("dataset", "sizes"), [("thumos14", [16, 2]), ("activitynet13", [160, 20])]
)
def test_one_way_tuning_never_meets_the_test_classes(dataset, sizes):
    test, tuning = load_split(dataset, "common_action"), load_split(dataset, "common_action_dev")
    assert [len(test.base), len(test.novel)] == sizes
    assert tuning.base == test.base
    assert (tuning.novel, tuning.recipe.unused) == (test.recipe.unused, test.novel)


def test_the_length_splits_follow_their_rule(new_user):
    videos = load_dataset("thumos14").training.values()
    instances = [one for video in videos for one in video.instances]
    short, long = (load_split("thumos14", f"dev_{side}_base") for side in ("short", "long"))
    ranked = sorted(
        short.classes,
        key=lambda name: median(one.end - one.start for one in instances if one.label == name),
    )
    assert short.base == long.novel == sorted(ranked[:10])
    assert long.base == short.novel == sorted(ranked[10:])


@pytest.mark.parametrize(
    ("novel", "closest"),
    [("Plataform diving", "Springboard diving"), ("Playing congas", "Playing drums")],
)
def test_the_closest_base_class_comes_from_todays_table(novel, closest):
    split = load_split("activitynet13", "randomSplit1")
    base = [name for name in split.classes if name != novel]
    assert closest_base(replace(split, novel=[novel], base=base))[novel].name == closest


def test_the_published_audit_is_current(real_data):
    page = published_folder().parents[1] / "reports" / "audit" / "audit.md"
    assert audit_page(audit_splits(real_data / "published_splits")) == page.read_text()
