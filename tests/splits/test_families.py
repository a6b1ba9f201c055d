import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.splits.families import family_members, split_family
from fpad_bench.splits.making import make_split
from fpad_bench.splits.saving import save_split
from fpad_bench.splits.split import load_split

PUBLISHED = ["randomSplit1", "randomSplit2", "randomSplit3"]


def test_a_published_family_takes_no_split_of_yours(cli, new_user):
    error = cli("splits", "make", "--dataset", "thumos14", "--seed", "7")[2]
    assert "not part of the published family randomSplit" in error
    for name in ("randomSplit", "RANDOMSPLIT*"):
        assert family_members("thumos14", name) == PUBLISHED
    assert family_members("thumos14", "randomSplit7") == ["randomSplit7"]


def test_your_split_cannot_take_a_published_familys_name(new_user):
    split = make_split("thumos14", seed=7, name="randomsplit")
    with pytest.raises(UserError, match="a published family"):
        save_split(split)
    save_split(split, "fpad_splits/thumos14/randomsplit.json")
    assert family_members("thumos14", "randomsplit") == PUBLISHED


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("randomSplit2", "randomSplit"),
        ("zero_shot_75_25_0", "zero_shot_75_25"),
        ("paper_11_9", "paper_11_9"),
        ("common_action", "common_action"),
    ],
)
def test_only_its_hash_puts_a_split_in_a_published_family(name, family):
    assert split_family("thumos14", name, load_split("thumos14", name).hash) == family
    assert split_family("thumos14", name, "0123456789") == f"{name}@01234567"


def test_your_own_families_are_kept():
    assert split_family("thumos14", "randomSplit7", "0123456789") == "randomSplit7@01234567"
    assert split_family("thumos14", "theirs_7", "0123456789") == "theirs"
    assert split_family("mine", "randomSplit7", "0123456789") == "randomSplit"
