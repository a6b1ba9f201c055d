import statistics

import pytest
from msgspec.structs import replace

from fpad_bench.report import leakage, score_tables
from fpad_bench.report.boards import boards_of
from fpad_bench.report.collection import tracks_of
from fpad_bench.report.shared_episodes import shared_episode_table
from fpad_bench.results.record import load_record
from tests.report.made_up import save_result


@pytest.fixture
def made(tmp_path):
    def make(name, skill=1.0, seeds=(0, 1, 2), **options):
        return [save_result(tmp_path, name, skill, seed=seed, **options) for seed in seeds]

    return make


def ranks(runs):
    boards = (board for track in tracks_of(runs) for board in boards_of(track))
    return [{row.entry.label: row.rank for row in board.rows} for board in boards]


def test_equals_share_a_rank_and_an_entry_that_lacks_seeds_has_none(made):
    runs = made("a", 2) + made("b", 2) + made("blind", -1) + made("lucky", 5, seeds=[0])
    assert ranks(runs) == [{"a": 1, "b": 1, "blind": 3, "lucky": None}]
    (board,) = boards_of(tracks_of(runs)[0])
    last = score_tables.board_table(board).rows[-1]
    assert last["note"] == "incomplete: lacks randomSplit1 seeds 1, 2"


def test_one_entry_with_extra_seeds_does_not_unrank_the_others(made):
    (board,) = boards_of(tracks_of(made("a", 3, seeds=range(5)) + made("b", 0))[0])
    assert [(row.rank, len(row.results), row.lacks) for row in board.rows] == [
        (1, 3, ""),
        (2, 3, ""),
    ]


def test_a_board_of_several_splits_wants_all_the_published_ones(made):
    runs = made("a") + made("a", split="randomSplit2") + made("b")
    whole = boards_of(tracks_of(runs)[0])[0]
    assert [(row.rank, row.lacks) for row in whole.rows] == [
        (1, "randomSplit3"),
        (None, "randomSplit2; randomSplit3"),
    ]


@pytest.mark.parametrize(
    "other",
    [
        {"features": "other"},
        {"protocol_version": 2},
        {"queries": "training"},
        {"origin": "self-reported"},
        {"missing": 12},
        {"shots": 2},
    ],
)
def test_what_differs_is_never_ranked_together(made, other):
    runs = made("a", seeds=[0]) + made("b", seeds=[0], **other)
    assert sorted(map(list, ranks(runs))) == [["a"], ["b"]]


def test_other_episodes_under_the_same_names_stand_apart(made):
    (first,), (second,) = made("a", seeds=[0]), made("b", seeds=[0], missing=12)
    result = replace(second.result, features=first.result.features)
    result = replace(result, episodes=replace(result.episodes, missing_videos=0))
    assert sorted(map(list, ranks([first, second._replace(result=result)]))) == [["a"], ["b"]]


def test_blind_joins_every_board_that_has_its_episodes(made):
    runs = made("blind", -1) + made("a", 3) + made("b", 3, features="other")
    runs += made("c", origin="self-reported") + made("d", missing=12)
    expected = [{"b": 1, "blind": 2}, {"a": 1, "blind": 2}, {"d": 1}, {"c": 1, "blind": None}]
    assert ranks(runs) == expected


def test_other_code_and_other_settings_are_never_averaged(made):
    runs = made("a", 3) + made("a", -1, code="edited") + made("a", changed={"adaptation_weight": 0})
    (board,) = ranks(runs)
    assert list(board.values()) == [1, None, 2]
    assert "a (adaptation_weight=0)" in board


def test_an_ablation_holds_the_plain_method_at_its_own_value(made):
    plain = made("a")
    runs = plain + made("a", seeds=[0, 1], changed={"adaptation_weight": 1})
    (table,) = score_tables.ablation_tables(tracks_of(runs)[0])
    assert [(row["value"], row["over"]) for row in table.rows] == [(0.5, "2 seeds"), (1, "2 seeds")]
    maps = [run.result.metrics.pooled.at(0.5) for run in plain[:2]]
    score = table.rows[0]["pooled @0.5"]
    assert (score.value, score.sd) == pytest.approx((statistics.mean(maps), statistics.stdev(maps)))


def test_the_gap_is_random_less_controlled(made):
    runs = made("a", 3, seen=2) + made("a", 0, split="controlled_randomSplit1")
    (row,) = leakage.gap_table(tracks_of(runs)[0]).rows
    maps = [run.result.metrics.pooled.at(0.5) for run in runs]
    assert row["pooled @0.5"].value == pytest.approx((sum(maps[:3]) - sum(maps[3:])) / 3)
    assert (row["pooled @0.5"].low > 0, row["leakage"]) == (
        True,
        "overlapping and controlled (strict)",
    )


@pytest.mark.parametrize("backbones", [1, 3])
def test_a_planted_leak_is_found_and_none_in_the_control(made, backbones):
    runs = []
    for seed in range(backbones):
        for arm, skill, seen in (("seen", 2, 6), ("x", 1, 0), ("y", 1, 0)):
            runs += made("a", skill, features=f"{arm}-seed{seed}", seen=seen)
    (study,) = leakage.studies_of(tracks_of(runs))
    rows = leakage.backbone_table(study).rows
    assert [(row["backbone"], row["less"], row["finding"]) for row in rows] == [
        ("seen", "x", "leak found"),
        ("seen", "y", "leak found"),
        ("x", "y", "control: no difference found"),
    ]
    assert rows[0]["backbones"] == f"{backbones} and {backbones}"


def test_runs_with_videos_missing_are_compared_on_shared_episodes(made):
    runs = made("a", 3, seeds=[0]) + made("b", 0, seeds=[0], missing=24)
    shared = (load_record(runs[0].path).hashes == load_record(runs[1].path).hashes).sum()
    (row,) = shared_episode_table(tracks_of(runs)).rows
    assert 60 < shared < 120
    assert row["shared episodes"] == f"{shared} of 120"
    assert row["pooled difference"].low > 0
    runs[0].path.with_suffix(".npz").unlink()
    assert "absent" in shared_episode_table(tracks_of(runs)).rows[0]["shared episodes"]
