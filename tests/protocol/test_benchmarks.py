import pytest
from msgspec.structs import replace

from fpad_bench import UserError, load_results, load_split
from fpad_bench.protocol.benchmarks import BENCHMARKS, declare_benchmark
from fpad_bench.protocol.episodes import EpisodeSpec
from fpad_bench.results.files import is_of_a_study, published_runs
from fpad_bench.splits.families import family_of, published_members
from fpad_bench.sweeps.plan import read_plan
from tests.report.made_up import save_result

REAL = [one for one in BENCHMARKS.values() if one.dataset != "toy"]


@pytest.mark.parametrize("benchmark", REAL, ids=lambda one: one.name)
def test_a_benchmark_holds_a_whole_published_family_by_hash(benchmark):
    hashes = {name: load_split(benchmark.dataset, name).hash for name in benchmark.splits}
    assert hashes == benchmark.splits
    members = published_members(benchmark.dataset, family_of(next(iter(hashes))))
    assert list(hashes) == members


def test_the_main_benchmark_comes_first_and_the_lite_one_is_its_start():
    main, lite, *_ = BENCHMARKS.values()
    assert (main.name, main.shots, main.seeds, main.episodes) == (
        "thumos14",
        (1, 5),
        (0, 1, 2),
        None,
    )
    assert (lite.name, lite.shots, lite.seeds, lite.episodes) == ("thumos14-lite", (1,), (0,), 200)
    assert list(main.splits) == list(lite.splits) == [f"randomSplit{n}" for n in (1, 2, 3)]
    with pytest.raises(UserError, match="built in"):
        declare_benchmark(replace(main, seeds=(0,)))


def test_every_published_board_is_declared_and_a_plan_makes_it():
    plans = map(read_plan, ("thumos14", "multithumos", "activitynet_blind", "toy_baselines"))
    planned = {
        (one.model, one.dataset, one.track, one.episodes, one.split, one.shot_count, one.seed)
        for plan in plans
        for one in plan
    }
    for result, _ in (run for run in published_runs() if not is_of_a_study(run)):
        benchmark, name = result.benchmark, result.method.name
        assert name in benchmark.methods
        assert (name, result.dataset, benchmark.track, benchmark.episodes, *result.key) in planned


def test_a_run_is_of_a_benchmark_only_as_that_declares_it(tmp_path):
    result, _ = save_result(tmp_path, "a", track="five-way")

    def benchmark(part, **changes):
        changed = replace(result, **{part: replace(getattr(result, part), **changes)})
        return changed.benchmark and changed.benchmark.name

    assert (benchmark("episodes"), benchmark("episodes", count=200)) == (
        "thumos14",
        "thumos14-lite",
    )
    others = [{"count": 100}, {"seed": 3}, {"shots": 2}, {"ways": 4}, {"negatives": 1}]
    others += [{"queries": "training"}, {"count": 200, "seed": 1}, {"count": 200, "shots": 5}]
    assert [benchmark("episodes", **changes) for changes in others] == [None] * len(others)
    assert benchmark("split", hash="the user's") is benchmark("training", dataset="other") is None


@pytest.mark.parametrize(
    ("negatives", "track"), [(4000, "one-way"), (0, "custom"), (3999, "custom")]
)
def test_other_negatives_are_not_the_track(negatives, track):
    assert EpisodeSpec(track="one-way", ways=1, negatives=negatives).board_track == track


def test_a_users_split_is_never_averaged_with_the_published_ones(tmp_path):
    for split in ("randomSplit1", "randomSplit7"):
        save_result(tmp_path, "a", track="five-way", split=split)
    table = load_results(tmp_path).set_index("split")
    assert table.family.tolist() == ["randomSplit", "randomSplit7@randomSp"]
    assert table.benchmark.isna().tolist() == [False, True]
