import json
import re
import shlex
import shutil
from urllib.parse import unquote

import pytest
from msgspec.structs import replace

from fpad_bench import UserError, load_results, make_report, run, verify_report
from fpad_bench.report import scope
from fpad_bench.report.contents import contents_of
from fpad_bench.report.page.commands import commands_for, needs_of
from fpad_bench.report.paper.selection import Selection
from fpad_bench.results import files as result_files
from fpad_bench.results.files import find_runs
from fpad_bench.results.result import TrainingInfo
from fpad_bench.splits.split import published_folder
from tests.report.made_up import save_result


@pytest.fixture
def small(made, no_drawing):
    return made("fpad", seeds=[0])[0].path


@pytest.fixture
def published(made, no_drawing, monkeypatch):
    runs = made("fpad", 2, folder="package", track="five-way", seeds=[0, 1])
    monkeypatch.setattr(scope, "published_runs", lambda: runs)
    return runs


def linked_files(out):
    page = (out / "index.html").read_text()
    return {unquote(link) for link in re.findall(r'(?:href|src)="(?!#|data:|https:)([^"]*)"', page)}


def rows_of(out, name):
    (table,) = out.rglob(f"{name}.json")
    return json.loads(table.read_text())["rows"]


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def test_the_documented_files_are_made_linked_and_the_same_each_time(made, tmp_path):
    made("blind", -1, seeds=[0])
    for changed in ({}, {"adaptation_weight": 0}, {"proposal_threshold": 0.3}):
        made("fpad", seeds=[0], changed=changed)
    (tmp_path / "results" / "audit.json").write_text('[{"format": "fpad_bench/result"}]')
    out = tmp_path / "out"
    report = make_report(tmp_path / "results", out)
    figures = {"figure3_adaptation_weight", "figure4_proposal_threshold", "figure5_timelines"}
    figures |= {"figure6_spread", "map_by_tiou", "errors"}
    tables = {"table1", "comparisons", "leaderboard_1shot_randomSplit1"}
    assert {f"thumos14-plain/{name}" for name in figures} <= {*report.figures}
    assert {"table1_reported", *(f"thumos14-plain/{name}" for name in tables)} <= {*report.tables}
    assert all((out / f"figures/{name}.pdf").read_bytes()[:4] == b"%PDF" for name in report.figures)

    files = {path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()}
    assert files == linked_files(out) | {"index.html", "report.json"}
    found = verify_report(tmp_path / "results", out)
    assert (found.problems, found.files, found.rescored) == ([], len(files) - 1, 4)


def test_a_report_with_the_published_results_can_be_moved(published, made, cli, tmp_path):
    options = {"track": "five-way", "seeds": [0]}
    (rerun,) = made("fpad", 3, created="2028", **options)
    made("mine", changed={"weights": str(tmp_path / "my files" / "w.pt")}, split="own", **options)
    status, printed, _ = cli("report", tmp_path / "results", "--published", "--out", tmp_path / "a")
    assert (status, "2 of yours and 2 published" in printed) == (0, True)
    kept, own = published[0].path.read_bytes(), rerun.path.read_bytes()
    out = (tmp_path / "a").rename(tmp_path / "moved")
    assert verify_report(tmp_path / "results", out).problems == []
    shutil.rmtree(tmp_path / "results")

    contents = [(out / link).read_bytes() for link in linked_files(out)]
    assert {kept, own, (published_folder() / "thumos14/randomSplit1.json").read_bytes()} <= {
        *contents
    }
    assert all(".." not in link and link[0] != "/" for link in linked_files(out))
    assert tmp_path.name not in (out / "index.html").read_text()
    (row,) = rows_of(out, "leaderboard_1shot_randomSplit1")
    assert row["pooled @0.5"] == pytest.approx(sum(one.result.score for one in published) / 2)
    assert "your rerun of randomSplit1 seed 0" in (out / "index.html").read_text()


def test_the_published_boards_need_no_results_and_a_copy_is_no_rerun(published, cli, tmp_path):
    (tmp_path / "empty").mkdir()
    shutil.copytree(tmp_path / "package", tmp_path / "copy")
    for places in ([], [tmp_path / "empty"], [tmp_path / "copy"]):
        report = make_report(places, tmp_path / "out", published=True)
        assert (report.results, report.published) == (0, 2)
    assert "Your results" not in (tmp_path / "out/index.html").read_text()
    assert "--published" in cli("report", "--out", tmp_path / "out")[2]
    assert cli("report", tmp_path / "typo", "--published", "--out", tmp_path / "out")[0] == 2


def test_the_project_s_own_report_stands_alone(no_drawing, monkeypatch, tmp_path):
    reports, out = tmp_path / "reports", tmp_path / "reports/leaderboard"
    monkeypatch.setattr(result_files, "bundled", lambda name: tmp_path / name)
    path = save_result(reports / "thumos14", "fpad").path
    (reports / "result.schema.json").write_text("{}")
    for _ in range(2):
        assert make_report([], out, published=True).published == 1
    assert [link for link in linked_files(out) if ".." in link] == []
    assert path.read_bytes() in [(out / link).read_bytes() for link in linked_files(out)]


@pytest.mark.parametrize("out", [".", "results", "results/site"])
def test_a_report_s_copies_are_never_read_as_results(published, small, tmp_path, out):
    for _ in range(2):
        assert make_report(small.parent, tmp_path / out, published=True).results == 1
    assert (small.exists(), len(load_results(small.parent))) == (True, 1)


def test_boards_that_hold_only_blind_are_one_table(made, no_drawing, tmp_path):
    made("fpad", seeds=[0])
    for split in ("randomSplit1", "paper_11_9"):
        (last,) = made("blind", seeds=[0], split=split)
    made("blind", seeds=[0], track="zero-shot", split="zero_shot_50_50_0")
    report = make_report(tmp_path / "results", tmp_path / "out")
    boards = [name for name in report.tables if "leaderboard" in name]
    assert boards == ["thumos14-plain/leaderboard_1shot_randomSplit1"]
    rows = {row["splits"]: row for row in rows_of(tmp_path / "out", "blind")}
    assert rows.keys() == {"paper_11_9", "zero_shot_50_50_0"}
    assert "THUMOS14 (blind only)" in (tmp_path / "out/index.html").read_text()
    assert rows["paper_11_9"]["pooled @0.5"] == pytest.approx(last.result.score)


@pytest.mark.parametrize(
    ("track", "split", "table", "stands"),
    [
        ("zero-shot", "zero_shot_75_25_0", "zero_shot_reported", True),
        ("zero-shot", "zero_shot_50_50_0", "zero_shot_reported", False),
        ("one-way", "common_action", "one_way_reported", True),
        ("one-way", "randomSplit1", "one_way_reported", False),
    ],
)
def test_reported_figures_stand_only_with_their_own_splits(made, track, split, table, stands):
    runs = made("fpad", seeds=[0], track=track, split=split, synthetic=False)
    exhibits = contents_of(runs, (), Selection()).exhibits
    assert (table in [one.table.name for one in exhibits]) == stands


def test_a_study_gives_blind_s_score_and_links_to_every_run(made, no_drawing, tmp_path):
    runs = made("blind", seeds=[0])
    for features in ("seen-seed0", "unseen-seed0"):
        runs += made("fpad", seeds=[0], features=features)
    make_report(tmp_path / "results", tmp_path / "out")
    page = (tmp_path / "out/index.html").read_text()
    assert f"blind scores {100 * runs[0].result.score:.1f} (pooled mAP@0.5)" in page
    assert all(f"{run.result.id[:12]}.json" in page for run in runs)


def test_commands_name_a_data_set_that_the_package_lacks(made):
    (run,) = made("blind", seeds=[0])
    assert needs_of([run.result]) == []
    assert (
        needs_of([replace(run.result, dataset="activitynet13")])[0] == "the data set activitynet13"
    )


def test_blind_s_gap_between_splits_stays_when_its_boards_go(made, no_drawing, tmp_path):
    made("fpad", seeds=[0])
    for split in ("randomSplit1", "controlled_randomSplit1"):
        made("blind", seeds=[0], split=split, track="five-way")
    assert "thumos14-none/split_gap" in make_report(tmp_path / "results", tmp_path / "out").tables


def test_the_command_on_the_page_makes_the_run_again(cli, tmp_path):
    options = {"track": "one-way", "episodes": 12, "negatives": 3, "seed": 2, "shots": 2}
    options |= {"settings": {"scales": [1.0, 2.0]}, "features": "reference"}
    result, _ = run("sliding-window", "thumos14", out=tmp_path / "first", **options)
    (command,) = commands_for([result])
    assert cli(*shlex.split(command)[1:], "--out", tmp_path / "again")[0] == 0
    assert [one.result.id for one in find_runs(tmp_path / "again")] == [result.id]


EDITS = {
    "750%": lambda one: one["metrics"]["pooled"]["map"].__setitem__(2, 7.5),
    "shots": lambda one: one["episodes"].update(shots=5),
    "seed": lambda one: one["episodes"].update(seed=1),
    "status": lambda one: one["leakage"].update(status="overlapping"),
}


@pytest.mark.parametrize("change", EDITS.values(), ids=EDITS)
def test_an_edited_result_is_refused_and_fails_verifying(small, cli, tmp_path, change):
    out = tmp_path / "out"
    make_report(small, out)
    edit(small, change)
    with pytest.raises(UserError, match=small.name):
        make_report(small, tmp_path / "other")
    status, printed, _ = cli("report", small, "--verify", "--out", out)
    assert (status, small.name in printed, (tmp_path / "other").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda one: one["metrics"]["episode"]["map"].__setitem__(0, 0.99), "metrics.episode"),
        (lambda one: one["analysis"]["errors"].update(missed=0), "analysis.errors"),
        (lambda one: one["episodes"].update(fingerprint="other"), "other episodes"),
    ],
)
def test_verify_scores_the_predictions_again(small, cli, change, words):
    assert cli("report", small, "--verify")[0] == 0
    edit(small, change)
    status, out, _ = cli("report", small, "--verify")
    assert (status, words in out) == (1, True)


def test_verify_says_when_it_could_not_rescore(small, cli):
    small.with_suffix(".npz").unlink()
    status, out, _ = cli("report", small, "--verify")
    assert (status, "Not verified: 1 result(s) have no predictions" in out) == (3, True)


@pytest.mark.parametrize("pattern", ["index.html", "errors.png", "table1.tex"])
def test_verify_catches_an_edited_file_and_leaves_it(small, cli, tmp_path, pattern):
    out = tmp_path / "out"
    assert cli("report", small, "--out", out, "--verify", "--methods", "fpad=F-PAD")[0] == 0
    assert cli("report", small, "--out", out, "--verify")[0] == 0
    (path,) = out.rglob(pattern)
    path.write_bytes(b"edited")
    status, printed, _ = cli("report", small, "--out", out, "--verify")
    assert (status, str(path) in printed, path.read_bytes()) == (1, True, b"edited")


@pytest.mark.parametrize("other", [{"format_version": 1}, {"drawn_with": {}}])
def test_a_report_of_other_versions_is_checked_by_its_own_list(small, cli, tmp_path, other):
    make_report(small, tmp_path / "out")
    edit(tmp_path / "out/report.json", lambda one: one.update(other))
    assert cli("report", small, "--out", tmp_path / "out", "--verify")[0] == 3


def test_a_report_replaces_an_earlier_one_and_nothing_else(small, cli, tmp_path):
    out = tmp_path / "results" / "site"
    make_report(save_result(tmp_path / "other", "fpad", features="old").path, out)
    (out / "tables" / "mine.md").write_text("mine")
    assert make_report(tmp_path / "results", out).results == 1
    assert (list(out.glob("*/thumos14-old")), (out / "tables/mine.md").exists()) == ([], True)
    assert len(list(out.glob("files/results/*/*/*"))) == 1

    (tmp_path / "index.html").write_text("my home page")
    assert cli("report", small, "--out", tmp_path)[0] == 2
    assert (tmp_path / "index.html").read_text() == "my home page"


def test_of_two_results_for_one_run_the_newer_is_used_and_the_page_says_so(small, tmp_path):
    newer = save_result(small.parent, "fpad", 3, created="2027-02-01T00:00:00+00:00").result
    report = make_report(small.parent, tmp_path / "out")
    assert rows_of(tmp_path / "out", "table1")[0]["pooled @0.5"] == pytest.approx(newer.score)
    assert f"{small.name} is left out" in report.notes[0]
    assert report.notes[0] in (tmp_path / "out" / "index.html").read_text()


def test_a_damaged_result_or_an_empty_folder_is_refused(small, cli, tmp_path):
    small.write_text(small.read_text()[:500])
    status, _, error = cli("report", small.parent, "--out", tmp_path / "out")
    assert (status, small.name in error) == (2, True)
    small.unlink()
    assert "No result files" in cli("report", small.parent, "--out", tmp_path / "out")[2]


def test_an_edited_copy_of_a_published_result_is_refused_and_not_dropped(published, tmp_path):
    copy = tmp_path / "copy.json"
    shutil.copy(published[0].path, copy)
    edit(copy, EDITS["750%"])
    with pytest.raises(UserError, match=r"copy\.json.*outside 0 to 100%"):
        make_report(copy, tmp_path / "out", published=True)


def test_a_report_holds_the_boards_that_are_touched_or_named(published, made, tmp_path):
    options = {"folder": "package", "track": "five-way", "seeds": [0]}
    published += made("cdc", split="randomSplit2", **options)
    published += made("cdc", shots=5, **options) + made("cdc", split="paper_11_9", **options)
    published += made("fpad", changed={"adaptation_weight": 0}, **options)
    made("mine", track="five-way", seeds=[0])

    def counts(**chosen):
        report = make_report(tmp_path / "results", tmp_path / "out", published=True, **chosen)
        assert verify_report(tmp_path / "results", tmp_path / "out").problems == []
        return report.results, report.published

    assert counts() == (1, 3)
    assert counts(splits=["paper_11_9"], shots=[1]) == (1, 4)
    assert counts(benchmarks=["thumos14"]) == (1, 5)
    assert counts(benchmarks="thumos14-paper-split") == (0, 1)
    assert counts(everything=True) == (1, 6)
    with pytest.raises(UserError, match="No result is of multithumos"):
        counts(benchmarks=["multithumos"])


def test_a_report_has_the_title_of_the_users_data_set(tiny, no_drawing, tmp_path):
    run("blind", **tiny)
    (tiny["data"] / "tiny/dataset.json").write_text('{"title": "Our Kitchen", "synthetic": true}')
    run("sliding-window", **tiny)
    make_report(tiny["out"], tmp_path / "out")
    assert "<h2>Our Kitchen (synthetic), marks" in (tmp_path / "out/index.html").read_text()
    assert len(rows_of(tmp_path / "out", "leaderboard_1shot_own")) == 2


def test_a_run_trained_on_another_data_set_stands_apart(made, no_drawing, tmp_path):
    (plain,) = made("fpad", seeds=[0], track="five-way")
    training = TrainingInfo(hash=plain.result.training.hash, instances=9, dataset="activitynet13")
    ((result, path),) = made("fpad", seeds=[0], track="five-way", training=training)
    table = load_results(tmp_path / "results").set_index("path").loc[[str(plain.path), str(path)]]
    assert (table.entry.nunique(), table.train_on.iloc[1]) == (2, "activitynet13")
    assert table.benchmark.isna().tolist() == [False, True]
    assert "--train-on activitynet13" in commands_for([result])[0]
    tables = make_report(tmp_path / "results", tmp_path / "out").tables
    assert "thumos14-plain-trained-on-activitynet13/table1" in tables
    edit(path, lambda one: one["training"].update(dataset=None))
    with pytest.raises(UserError, match="its id does not follow"):
        load_results(path)
