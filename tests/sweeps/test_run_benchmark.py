import json
import shlex
import shutil

import pytest

from fpad_bench import Method, MethodSettings, UserError, load_result, load_results, load_split
from fpad_bench.benchmarking import run_benchmark
from fpad_bench.protocol.benchmarks import Benchmark, declare_benchmark, find_benchmark
from fpad_bench.report.boards import standings
from fpad_bench.report.page.commands import commands_for
from fpad_bench.results.files import find_runs
from fpad_bench.runs.spec import RunSpec
from fpad_bench.sweeps.benchmark_runs import runs_of
from fpad_bench.sweeps.plan import read_plan
from tests.declaring import forget_later


@pytest.fixture
def small(tiny, monkeypatch):
    """Options for the benchmark `small`: two seeds of 12 episodes."""
    forget_later(monkeypatch)
    (folder := tiny["data"] / "tiny/splits").mkdir()
    shutil.copy(tiny["split"], folder)
    declared = {"splits": {"own": load_split("tiny", tiny["split"]).hash}, "features": "marks"}
    declared |= {"shots": (1,), "seeds": (0, 1), "episodes": 12}
    declare_benchmark(Benchmark(name="small", description="", dataset="tiny", **declared))
    return {"data": tiny["data"], "out": tiny["out"]}


@pytest.fixture
def published(small, tmp_path, monkeypatch):
    for model in ("blind", "sliding-window"):
        run_benchmark(model, "small", data=small["data"], out=tmp_path / "package")
    monkeypatch.setattr(standings, "published_runs", lambda _: find_runs(tmp_path / "package"))


class Fixed(Method):
    class Settings(MethodSettings):
        start: float = 3.0

    revision = 1
    pretrained_on = ()

    def detect(self, task):
        return [(self.settings.start, self.settings.start + 4, 0, 1)]


def ranks(board):
    return {row.method.rpartition(":")[2]: row.rank for row in board.rows}


def test_a_class_gets_its_row_among_the_published_ones(small, published):
    class InANotebook(Fixed):
        pass

    done = run_benchmark(InANotebook, "small", jobs=2, **small)
    (board,) = done.boards
    (mine,) = (row for row in board.rows if row.yours)
    table = load_results(small["out"])
    assert (table.seed.tolist(), set(table.benchmark)) == ([0, 1], {"small"})
    assert mine.scores["pooled mAP@0.5"].value == pytest.approx(table.score.mean())
    assert (board.rows[0].method, len(board.rows), mine.rank > 1) == ("sliding-window", 3, True)
    leader = board.rows[0].scores["pooled mAP@0.5"].value
    assert mine.minus_leader.value == pytest.approx(table.score.mean() - leader)


def test_it_resumes_and_retrain_does_not(small):
    def created(**options):
        done = run_benchmark("sliding-window", "small", **small | options)
        return [load_result(path).created for path in done.results]

    first = created()
    next(small["out"].rglob("*seed1*.json")).unlink()
    (left,) = run_benchmark("sliding-window", "small", dry_run=True, **small).estimates
    second = created()
    assert (left.seed, second[0] == first[0], second[1] == first[1]) == (1, True, False)
    assert created(jobs=2) == second
    assert not {*created(jobs=2, retrain=True)} & {*second}


def test_one_cap_holds_for_all_the_runs(small):
    model = f"{__name__}:Fixed"
    with pytest.raises(UserError, match="max-calls 20"):
        run_benchmark(model, "small", max_calls=20, jobs=2, retrain=True, **small)
    assert len(load_results(small["out"])) == 1


def test_a_second_configuration_takes_the_rank_from_the_first(small):
    def board(**settings):
        return ranks(run_benchmark(Fixed, "small", settings=settings, **small).boards[0])

    assert board(start=2.0) == {"Fixed (start=2.0)": 1}
    assert board(start=4.0) == {"Fixed (start=2.0)": None, "Fixed (start=4.0)": None}
    assert board()["Fixed"] == 1


def test_other_features_have_their_own_board_above_the_published_one(small, published, cli):
    features = small["data"] / "tiny/features"
    card = shutil.copytree(features / "marks", features / "mine") / "features.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"pretrained_on": ["web"]}))
    words = ["run", "--benchmark=small", "--model=sliding-window", "--features=mine"]
    words += ["--data", small["data"], "--out", small["out"]]
    status, out, _ = cli(*words)
    own, theirs = out.split("For reference, and not ranked with yours: small, 1-shot, marks")
    assert (status, own.splitlines()[0]) == (0, "small, 1-shot, mine")
    assert own.splitlines()[2].split()[:3] == ["1", "sliding-window", "<"]
    assert theirs.splitlines()[2].split()[0] == "sliding-window"
    boards = json.loads(cli(*words, "--json")[1])["boards"]
    assert [board["for_reference"] for board in boards] == [False, True]

    (command,) = commands_for([run.result for run in find_runs(small["out"])])
    assert shlex.split(command)[2:] == [
        *("--model", "sliding-window", "--benchmark", "small", "--features", "mine")
    ]


def test_a_method_that_reads_frames_gets_no_features():
    lite = find_benchmark("thumos14-lite")
    for model, features in (("vlm", None), ("dense", "reference")):
        specs = runs_of(lite, RunSpec(model=model, dataset="thumos14"))
        assert [(one.features, one.episodes) for one in specs] == [(features, 200)] * 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--benchmark thumos15", "no benchmark 'thumos15'. Use thumos14, thumos14-lite"),
        ("--benchmark thumos14 --episodes 5 --seed 0", "decides episodes, seed"),
        ("--benchmark thumos14 --dataset toy", "decides dataset"),
        ("--benchmark THUMOS14_lite --shots 5", "no board of 5 shots"),
        ("--dataset thumos14 --jobs 2", "goes with --benchmark"),
        ("", "Give --benchmark"),
    ],
)
def test_what_contradicts_a_benchmark_is_refused(cli, words, message):
    status, _, error = cli("run", "--model", "blind", *words.split())
    assert (status, message in error) == (2, True)


def test_a_split_that_changed_under_its_name_is_refused(small):
    declared = {"name": "small", "description": "", "dataset": "tiny"}
    declare_benchmark(Benchmark(**declared, splits={"own": "another"}))
    with pytest.raises(UserError, match="declares another"):
        run_benchmark("blind", "small", **small)


def test_a_plan_takes_benchmarks(tmp_path):
    (plan := tmp_path / "plan.toml").write_text('benchmark = "thumos14"\nmethod = "cdc"\nshots = 5')
    runs = {(one.model, one.split, one.shots, one.seed) for one in read_plan(plan)}
    assert runs == {("cdc", f"randomSplit{n}", 5, seed) for n in (1, 2, 3) for seed in range(3)}
    plan.write_text('benchmark = "thumos14"\nseeds = 4')
    with pytest.raises(UserError, match="decides seed"):
        read_plan(plan)


class ReadsUnseenFiles(Fixed):
    revision = 1

    def train(self, data):
        pass


def test_a_result_is_not_kept_if_training_may_have_read_other_files(small, capsys):
    model = f"{__name__}:ReadsUnseenFiles"
    run_benchmark(model, "small", **small)
    assert "will be made again" in capsys.readouterr().err
    assert len(run_benchmark(model, "small", dry_run=True, **small).estimates) == 2
