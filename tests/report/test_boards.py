from statistics import mean, stdev

import pytest
from msgspec.structs import replace

from fpad_bench.report.boards.board import boards_of
from fpad_bench.report.boards.experiments import experiments_of
from fpad_bench.report.boards.shared_episodes import shared_episode_table
from fpad_bench.report.boards.tables import (
    board_tables,
    class_table,
    comparison_table,
    own_notes_on,
)
from fpad_bench.results.record import load_record
from fpad_bench.results.result import TrainingInfo

TRANSFER = TrainingInfo(hash="other", instances=9, dataset="activitynet13")


def boards(runs, published=()):
    experiments = experiments_of([*runs, *published], {run.path for run in published})
    return [board for experiment in experiments for board in boards_of(experiment)]


def ranks(runs):
    return [{row.entry.label: row.rank for row in board.rows} for board in boards(runs)]


def rows_of(board):
    return {row["method"]: row for _, table in board_tables(board) for row in table.rows}


def own_notes(board):
    return ["; ".join(own_notes_on(board, row)) for row in board.rows]


def score(runs):
    return mean(run.result.score for run in runs)


def test_ranks_follow_the_scores_and_significance_stands_with_them(made):
    entries = {"a": made("a", 2), "b": made("b", 2), "blind": made("blind", -1)}
    (board,) = boards([run for runs in entries.values() for run in runs])
    first, second, last = rows_of(board).values()
    assert [row["method"] for row in (first, second, last)] == sorted(
        entries, key=lambda name: -score(entries[name])
    )
    assert [row["rank"] for row in (first, second, last)] == [1, 2, 3]
    assert [row["significant"] for row in (first, second, last)] == [None, "no", "yes"]
    behind = score(entries["blind"]) - score(entries[first["method"]])
    assert last["difference from best"].value == pytest.approx(behind)


def test_equal_scores_share_a_rank(made):
    (one,), (worse,) = made("a", 2, [0]), made("c", 0, [0])
    same = one._replace(result=replace(one.result, method=replace(one.result.method, name="b")))
    assert ranks([one, same, worse]) == [{"a": 1, "b": 1, "c": 3}]


def test_an_entry_that_lacks_seeds_has_no_rank_and_meets_the_leader_on_shared_runs(made):
    whole, lucky = made("a", 2), made("lucky", 5, seeds=[0])
    (board,) = boards(whole + lucky)
    row = rows_of(board)["lucky"]
    assert (row["rank"], row["note"]) == (None, "incomplete: lacks randomSplit1 seeds 1, 2")
    assert row["difference from best"].value == pytest.approx(score(lucky) - score(whole[:1]))


def test_one_entry_with_extra_seeds_does_not_unrank_the_others(made):
    (board,) = boards(made("a", 3, seeds=range(5)) + made("b", 0))
    found = [(row.rank, len(row.results), row.lacks) for row in board.rows]
    assert found == [(1, 3, ""), (2, 3, "")]


def test_a_board_of_several_splits_wants_all_the_published_ones(made):
    whole = boards(made("a") + made("a", split="randomSplit2") + made("b"))[0]
    found = [(row.rank, row.lacks) for row in whole.rows]
    assert found == [(1, "randomSplit3"), (None, "randomSplit2..3")]


@pytest.mark.parametrize(
    "other",
    [
        {"features": "other"},
        {"protocol_version": 2},
        {"queries": "training"},
        {"origin": "self-reported"},
        {"missing": 12},
        {"shots": 2},
        {"track": "five-way"},
        {"base_data": "edited"},
        {"training": TRANSFER},
    ],
)
def test_what_differs_is_never_ranked_together(made, other):
    runs = made("a", seeds=[0]) + made("b", seeds=[0], **other)
    assert sorted(map(list, ranks(runs))) == [["a"], ["b"]]


@pytest.mark.parametrize(
    "other",
    [
        {"base_data": "edited"},
        {"method": {"revision": 2}},
        {"method": {"revision": None, "code_hash": "b"}},
        {"changed": {"adaptation_weight": 0}},
    ],
)
def test_seeds_that_are_not_known_to_be_the_same_are_never_averaged(made, other):
    found = boards(made("a", seeds=[0]) + made("a", seeds=[1], **other))
    assert [len(row.results) for board in found for row in board.rows] == [1, 1]


def test_an_edit_that_keeps_the_revision_keeps_the_entry(made):
    runs = made("a", seeds=[0]) + made("a", seeds=[1], method={"code_hash": "edited"})
    assert ranks(runs) == [{"a": 1}]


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


def test_a_variant_has_no_rank(made):
    runs = made("a", 0) + made("a", 3, changed={"adaptation_weight": 0})
    assert ranks(runs) == [{"a (adaptation_weight=0)": None, "a": 1}]


def test_methods_that_read_class_names_are_ranked_apart(made):
    (board,) = boards(made("a", 1) + made("b", 0) + made("text", 4, method={"uses_text": True}))
    tables = {t.name: [(r["rank"], r["method"]) for r in t.rows] for _, t in board_tables(board)}
    assert tables == {
        "leaderboard_1shot_randomSplit1": [(1, "a"), (2, "b")],
        "leaderboard_1shot_randomSplit1_class_names": [(1, "text")],
    }
    assert [(row["method"], row["minus"]) for row in comparison_table([board]).rows] == [("a", "b")]


@pytest.mark.parametrize("family", ["zero_shot_75_25_", "mine_"])
def test_a_zero_shot_family_is_one_mean_of_the_average_over_thresholds(made, family):
    def entry(name, skill, **options):
        options |= {"track": "zero-shot", "seeds": [0]}
        return [
            run for n in range(10) for run in made(name, skill, split=f"{family}{n}", **options)
        ]

    runs = entry("a", 2, method={"uses_text": True})
    (board,) = boards(runs + entry("blind", -1))
    rows = rows_of(board)
    means = [mean(map(run.result.metrics.pooled.at, (0.3, 0.4, 0.5, 0.6, 0.7))) for run in runs]
    found = rows["a"]["pooled avg 0.3:0.7"]
    assert (found.value, found.sd) == pytest.approx((mean(means), stdev(means)))
    assert found.low < found.value < found.high
    assert [(row["rank"], row["note"], row["over"]) for row in rows.values()] == [
        (1, "", "10 splits"),
        (2, "", "10 splits"),
    ]
    assert list(rows["a"])[2:8] == ["pooled avg 0.3:0.7", *(f"pooled @0.{n}" for n in range(3, 8))]


def test_one_way_shows_the_score_without_negatives_after_the_one_that_ranks(made):
    (run,) = made("a", seeds=[0], track="one-way", split="common_action")
    row, metrics = rows_of(boards([run])[0])["a"], run.result.metrics
    assert list(row)[2:4] == ["pooled @0.5", "positives @0.5"]
    assert row["positives @0.5"].value == metrics.positives.at(0.5) > row["pooled @0.5"].value


def test_a_rerun_is_the_published_entry_once_with_the_published_figure(made):
    published = made("a", 1, folder="published")
    rerun = made("a", 3, seeds=[0], method={"code_hash": "new"}, created="2028")
    further = made("a", 3, seeds=[3]) + made("a", 3, seeds=[0], split="randomSplit4")
    board, other = boards(rerun + further, published)
    (row,) = rows_of(board).values()
    assert (row["method"], row["pooled @0.5"].value) == ("a", pytest.approx(score(published)))
    figures = f"{100 * score(rerun):.1f}, published {100 * score(published[:1]):.1f}"
    assert (row["note"], own_notes(board)) == (
        "",
        [f"your rerun of randomSplit1 seed 0: {figures}"],
    )
    assert (other.splits, own_notes(other)) == (["randomSplit4"], ["yours"])


def test_a_new_revision_of_a_published_entry_does_not_take_its_name(made):
    (board,) = boards(made("a", 3, method={"revision": 2}), made("a", folder="published"))
    assert ([name[:3] for name in rows_of(board)], own_notes(board)) == (
        ["a #", "a"],
        ["yours", ""],
    )


def test_published_entries_stand_unranked_with_self_reported_ones(made):
    published = made("a", 3, folder="published") + made("a", folder="published", shots=5)
    *_, board = boards(made("outside", 1, origin="self-reported", lineage="own"), published)
    assert [(name, row["rank"], row["note"]) for name, row in rows_of(board).items()] == [
        ("a", None, "run by the harness"),
        ("outside", 1, ""),
    ]


def test_entries_on_different_splits_of_a_family_meet_on_no_board(made):
    runs = made("a", seeds=[0]) + made("b", seeds=[0], split="randomSplit2")
    assert ranks(runs) == [{"a": 1}, {"b": 1}]


def test_classes_are_listed_with_their_overlap_and_ap(made):
    runs = made("a", 3, seen=1) + made("blind", -1)
    first, second, *_ = class_table(boards(runs)[0]).rows
    aps = [run.result.metrics.pooled.per_class["BaseballPitch"][2] for run in runs[:3]]
    assert (first["class"], first["AP a"].score.value) == (
        "BaseballPitch",
        pytest.approx(mean(aps)),
    )
    assert (first["AP a"].bold, first["AP blind"].bold) == (True, False)
    assert [row["overlap with pretraining"] for row in (first, second)] == ["same", "none"]
    assert first["overlap with sports1m"] == "narrower: baseball"


def test_runs_with_videos_missing_are_compared_on_shared_episodes(made):
    runs = made("a", 3, seeds=[0]) + made("b", 0, seeds=[0], missing=24)
    shared = (load_record(runs[0].path).hashes == load_record(runs[1].path).hashes).sum()
    (row,) = shared_episode_table(experiments_of(runs)).rows
    assert 60 < shared < 120
    assert row["shared episodes"] == f"{shared} of 120"
    assert row["pooled difference"].low > 0
    runs[0].path.with_suffix(".npz").unlink()
    assert "absent" in shared_episode_table(experiments_of(runs)).rows[0]["shared episodes"]


def test_of_several_configurations_without_the_default_none_is_ranked(made):
    runs = made("b", 0, seeds=[0], changed={"adaptation_weight": 1})
    for changed in ({"adaptation_weight": 0}, {"adaptation_weight": 1}, {"proposal_threshold": 1}):
        runs += made("a", 3, seeds=[0], changed=changed)
    runs += made("a", 2, seeds=[0], method={"revision": 2}, changed={"adaptation_weight": 2})
    rows = rows_of(boards(runs)[0])
    ranked = {name: row["rank"] for name, row in rows.items() if row["rank"]}
    assert ranked == {"a (adaptation_weight=2)": 1, "b (adaptation_weight=1)": 2}
    assert rows["a (proposal_threshold=1)"]["note"].endswith("several settings were tested")


def test_a_row_shows_that_answers_vary_and_what_they_used(made):
    usage = {"prompt tokens": 1000, "unreadable replies": 2}
    (board,) = boards(made("a", method={"repeatable": False}, usage=usage))
    words = "answers do not repeat; used: 3,000 prompt tokens, 6 unreadable replies"
    assert rows_of(board)["a"]["note"] == words


def test_a_board_names_its_benchmark_only_when_it_has_just_those_runs(made):
    options = {"track": "five-way", "split": "controlled_randomSplit1"}
    runs = made("a", seeds=range(4), **options)
    (board,) = boards(runs)
    assert (board.benchmark.name, len(board.keys)) == ("thumos14-controlled", 3)
    assert boards(runs[:2])[0].benchmark is None


def test_a_setting_that_names_the_method_is_no_change_to_it(made):
    named = {"method": {"naming_settings": ["model"]}, "seeds": [0]}
    runs = made("vlm (x)", 1, changed={"model": "x"}, **named)
    runs += made("vlm (x)", 3, changed={"model": "x", "fps": 2}, **named)
    assert ranks(runs) == [{"vlm (x) (fps=2)": None, "vlm (x)": 1}]
