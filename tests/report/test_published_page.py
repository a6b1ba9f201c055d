"""What the page says of the published results, and that its downloads say the same."""

import json
import re
import shlex
import shutil
import subprocess
import tomllib

import pytest
from msgspec.structs import replace

from fpad_bench import make_report
from fpad_bench.common import project
from fpad_bench.common.locations import bundled
from fpad_bench.report import scope
from fpad_bench.report.boards.reported import REPORTED
from fpad_bench.report.contents import contents_of
from fpad_bench.report.grouping import grouped
from fpad_bench.report.leakage.overview import headline
from fpad_bench.report.page.commands import commands_for, needs_of
from fpad_bench.report.page.splits import split_meaning
from fpad_bench.report.paper.selection import Selection
from fpad_bench.report.table_formats import as_latex, as_markdown
from fpad_bench.report.tables import percent
from fpad_bench.results.files import published_runs
from fpad_bench.results.result import FRAMES, TrainingInfo, load_result
from fpad_bench.results.retrieval import load_leakage, published_folder

BOARD = "leaderboard_1shot_randomSplit1"


@pytest.fixture
def publish(made, no_drawing, monkeypatch):
    runs = []
    monkeypatch.setattr(scope, "published_runs", lambda: runs)
    return lambda *name, **options: runs.extend(
        made(*name, **{"folder": "package", "track": "five-way", "seeds": [0]} | options)
    )


def report(tmp_path, results=()):
    make_report(results, tmp_path / "out", published=True)
    return (tmp_path / "out/index.html").read_text()


def contents(runs):
    return contents_of(runs, {run.path for run in runs}, Selection())


def test_downloads_say_what_the_page_says_and_nothing_of_the_user(publish, made, tmp_path):
    publish("blind", -1)
    publish("fpad", method={"reproduction": True}, lineage="unknown")
    made("fpad", 2, track="five-way", seeds=[0], created="2028", lineage="unknown")
    assert "your rerun" in report(tmp_path, tmp_path / "results")
    files = {path.suffix: path.read_text() for path in tmp_path.glob(f"out/tables/*/{BOARD}.*")}
    for text in files.values():
        assert ("reproduction" in text, "no features" in text) == (True, True)
        assert ("controlled" in text, "your" in text) == (False, False)
    assert "mAP in %" in files[".md"]
    assert json.loads(files[".json"])["caption"].startswith("Scores are mAP as fractions.")
    (main,) = tmp_path.glob("out/tables/*/table1.tex")
    assert "A reproduction, and not the paper's own figure: fpad." in main.read_text()


def test_no_json_table_speaks_of_percent_and_none_calls_blind_controlled(publish, tmp_path):
    for split in ("randomSplit1", "controlled_randomSplit1"):
        publish("blind", -1, split=split)
        publish("fpad", split=split)
    report(tmp_path)
    for path in tmp_path.glob("out/tables/**/*.json"):
        table = json.loads(path.read_text())
        assert not re.search(r"(?<!\d)%|points", table["caption"]), path
        blind = [row for row in table["rows"] if row.get("method") == "blind"]
        assert {row.get("leakage") for row in blind} <= {None, "no features"}, path


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_main_board_fits_a_paper_s_page_at_full_size(tmp_path):
    runs = [run for run in published_runs("thumos14") if run.result.split.name.startswith("random")]
    tables = (one.table for one in contents(runs).exhibits if one.members)
    boards = [one for one in tables if one.name.startswith(f"thumos14-reference/{BOARD}")]
    start = r"\documentclass{article}\usepackage{booktabs}\setlength{\textwidth}{6.875in}"
    text = "".join(map(as_latex, boards))
    (tmp_path / "a.tex").write_text(rf"{start}\begin{{document}}{text}\end{{document}}")
    words = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "a.tex"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert (len(boards), done.returncode, "Overfull" in done.stdout) == (2, 0, False)


def test_a_row_of_an_earlier_revision_says_so_even_if_the_newest_is_on_another_board(
    publish, made, tmp_path
):
    publish("dense", method={"revision": 2})
    publish("cdc")
    made("mine", track="five-way", seeds=[0])
    assert "arlier revision." not in report(tmp_path, tmp_path / "results")
    publish("dense", method={"revision": 3}, shots=5)
    page = report(tmp_path, tmp_path / "results")
    sentence = "These scores of dense are of revision 2, and its newest published revision is 3."
    assert (sentence in page, "scores of cdc" in page) == (True, False)
    assert sentence in next(tmp_path.glob("out/tables/*/table1.md")).read_text()
    assert "earlier revision: 2" in next(tmp_path.glob(f"out/tables/*/{BOARD}.csv")).read_text()


def test_the_studies_stand_side_by_side_with_their_stored_figures():
    runs = published_runs("studies")
    found = contents_of(runs, {run.path for run in runs}, Selection(), {"dense": 99})
    overview, *studies = (view.section for view in found.views if "study" in view.place)
    figure, table = overview.exhibits
    assert figure.drawn.with_suffix(".png").is_file()

    stills, _, _, *detection = table.table.rows
    contrasts = load_leakage(published_folder()).contrasts
    least, _, most = sorted(one.extra.value for one in contrasts if not one.is_control)
    assert (stills["smallest effect"].value, stills["largest effect"].value) == (least, most)
    differing = sum(one.finding == "differs" for one in contrasts)
    assert stills["controls that differ"] == f"{differing} of 3"
    assert f"{percent(least)} to {percent(most)} points" in headline()
    assert f"{differing} of 3 controls" in headline()

    paired = (one.table for each in studies for one in each.exhibits)
    rows = [row for one in paired if one.name.endswith("/paired_backbones") for row in one.rows]
    full = {row["pooled @0.5"].value for row in rows if row["novel classes seen"] == "8 of 8"}
    assert {
        row[f"{end} effect"].value for row in detection for end in ("smallest", "largest")
    } == full
    texts = {one.name: " ".join(one.text) for one in studies}
    assert "its newest published revision is 99" in texts["Paired adapters"]
    assert "the truth is known" in texts["Planted leak"]


def test_the_commands_for_toy_make_what_they_use_as_the_published_plan_does():
    plan = (bundled("baselines") / "plans/toy_baselines.toml").read_text()
    inputs = {value for grid in tomllib.loads(plan)["grid"] for value in map(str, grid.values())}
    for runs in grouped(published_runs("toy"), lambda run: run.result.entry).values():
        results = [run.result for run in runs]
        *first, last = commands_for(results, is_published=True)
        features = results[0].features
        assert needs_of(results, is_published=True) == []
        assert len(first) == (0 if not features else 2 if features.width else 1)
        assert all(f"#   {line}\n" in plan for line in first)
        assert bool(inputs & {*shlex.split(last)}) == bool(features)
        # The user's own backbone may be another one.
        assert "fpad_demo" not in " ".join(commands_for(results))


@pytest.mark.parametrize(
    ("split", "words"),
    [
        ("randomSplit1", "6 base classes to train on and 14 novel classes to test on. The novel"),
        ("paper_11_9", "overlaps a class of Sports-1M, except CleanAndJerk and FrisbeeCatch."),
        ("zero_shot_75_25_0", "Efficient-Prompt"),
    ],
)
def test_a_split_s_name_is_explained(made, split, words):
    board = contents(made("a", seeds=[0], split=split)).views[0].board
    assert words in split_meaning(board)


def test_only_a_recipe_or_a_status_makes_a_split_a_controlled_one(made):
    runs = made("a", seeds=[0], seen=2) + made("a", seeds=[0], split="clean")
    runs += made("a", seeds=[0], split="controlled_by_name_only", seen=1)
    (table,) = (one.table for one in contents(runs).exhibits if "split_gap" in one.table.name)
    assert [row["random splits minus"] for row in table.rows] == ["clean"]


def test_reported_figures_are_cited_on_the_page_and_in_files(publish, tmp_path):
    publish("fpad", synthetic=False)
    assert '<a href="https://arxiv.org/abs/2004.00137"' in report(tmp_path)
    assert all("https://arxiv.org/abs/" in as_markdown(one.table) for one in REPORTED)


def test_the_page_links_to_the_project_only_if_it_has_an_address(publish, monkeypatch, tmp_path):
    publish("fpad")
    monkeypatch.setattr(project, "REPOSITORY", "")
    page = report(tmp_path)
    assert ("pip install ." in page, "docs/index.md" in page) == (True, True)
    assert ('href="http' in page, "git clone" in page) == (False, False)
    monkeypatch.setattr(project, "REPOSITORY", "https://example.org/bench")
    assert "git clone https://example.org/bench" in report(tmp_path)


def test_of_published_results_only_the_main_benchmark_s_are_copied(no_drawing, tmp_path):
    make_report([], tmp_path, benchmarks=["thumos14", "thumos14-one-way"])
    copies = {load_result(path).benchmark.name for path in tmp_path.glob("files/published/*/*/*")}
    named = re.findall(r"The first is <code>(.*?)</code>", (tmp_path / "index.html").read_text())
    assert copies == {"thumos14"}
    assert named
    assert all((bundled("reports").parent / name).is_file() for name in named)


def test_a_served_model_needs_the_videos_and_no_code(made):
    (run,) = made("vlm:qwen", seeds=[0], method={"address": "vlm"})
    result = replace(run.result, features=FRAMES)
    assert needs_of([result]) == ["the videos"]
    assert ", video frames, " in contents([run._replace(result=result)]).views[0].experiment.title


def test_a_transfer_board_names_what_was_left_out(publish, tmp_path):
    left_out = {"High jump": ["HighJump"]}
    other = TrainingInfo(hash="x", instances=9, dataset="activitynet13", left_out=left_out)
    publish("fpad", training=other)
    assert "<dt>Not trained on</dt><dd>High jump, as" in report(tmp_path)
