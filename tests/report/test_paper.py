import csv
import json
import re
import shutil
import subprocess
from statistics import mean, stdev
from unittest.mock import Mock

import pytest

from fpad_bench import UserError, make_report
from fpad_bench.metrics.intervals import Estimate
from fpad_bench.report.boards.experiments import experiments_of
from fpad_bench.report.canvas import COLUMN_WIDTH, TEXT_WIDTH, Canvas, figure_files
from fpad_bench.report.contents import contents_of
from fpad_bench.report.leakage.sections import leakage_section
from fpad_bench.report.paper.selection import Selection
from fpad_bench.report.table_formats import as_latex, as_markdown
from fpad_bench.report.tables import shown
from tests.report.made_up import save_result

ODD = r'=cmd|<img src=x onerror="document.title=1">{{7*7}} $\bad{ &_%#^~[x]'
SPLITS = ("randomSplit1", "randomSplit2", "randomSplit3", "controlled_randomSplit1")

pytestmark = pytest.mark.usefixtures("no_drawing")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder, runs = tmp_path_factory.mktemp("paper"), []
    for name, skill in (("blind", -1), ("fpad", 1), ("protonet:ProtoNet", 3)):
        for split in SPLITS:
            runs += (save_result(folder, name, skill, split=split, seed=n) for n in (0, 1))
    runs += (save_result(folder, "fpad", seed=n, changed={"adaptation_weight": 1}) for n in (0, 2))
    runs.append(save_result(folder, ODD, 6))
    return [*runs, save_result(folder, "fpad", shots=5)]


def exhibits(runs, **chosen):
    contents = contents_of(runs, (), Selection(**chosen))
    return {one.table.name.rpartition("/")[2]: one for one in contents.exhibits}, contents.styles


def grid(table):
    lines = [line for line in as_markdown(table).splitlines() if line.startswith("|")]
    return [[text.strip() for text in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def test_the_user_chooses_orders_and_renames_and_the_table_is_wide(runs):
    chosen = {"methods": ["protonet:ProtoNet=Ours", "FPAD = F-PAD"], "metrics": ["pooled@0.3:0.7"]}
    table = exhibits(runs, **chosen)[0]["table1"].table
    header, _, ours, fpad = grid(table)
    assert header == [
        "method",
        "randomSplit1..3, 1-shot",
        "randomSplit1, 5-shot",
        "controlled_randomSplit1, 1-shot",
    ]
    means = [
        mean(
            100 * run.result.metrics.pooled.at(tiou)
            for run in runs
            for tiou in (0.3, 0.4, 0.5, 0.6, 0.7)
            if (run.result.method.name, run.result.split.name) == ("protonet:ProtoNet", split)
        )
        for split in SPLITS[:3]
    ]
    assert ours[:3] == ["Ours", f"**{mean(means):.1f} ± {stdev(means):.1f}**", ""]
    assert (fpad[0], "*" in "".join(fpad)) == ("F-PAD", False)
    assert r"\label{tab:thumos14-plain-table1}" in as_latex(table)
    assert r"\multicolumn" not in as_latex(table).partition(r"\midrule")[2]


def test_a_column_that_no_chosen_method_fills_is_left_out(runs):
    found, _ = exhibits(runs, methods=["blind"], metrics=["episode"])
    assert "5-shot" not in "".join(grid(found["table1"].table)[0])
    assert len(found["leaderboard_1shot_randomSplit1"].table.rows) == 5


def test_splits_and_shots_are_chosen_in_order(runs):
    chosen = {"splits": ["controlled_randomSplit", "randomsplit2"], "shots": [1]}
    table = exhibits(runs, metrics=["pooled"], **chosen)[0]["table1"].table
    assert grid(table)[0][1:] == ["controlled_randomSplit1, 1-shot", "randomSplit2, 1-shot"]


def test_zero_shot_on_activitynet_shows_the_average_and_three_thresholds(made):
    runs = made("a", seeds=[0], track="zero-shot", split="own", dataset="activitynet13")
    header = grid(exhibits(runs)[0]["table1"].table)[0]
    assert header[1:] == ["own, @0.5:0.95", "own, @0.5", "own, @0.75", "own, @0.95"]


def test_a_score_on_fewer_runs_is_marked_and_never_bold(runs):
    table = exhibits(runs, metrics=["pooled"])[0]["table1"].table
    *_, best, odd = grid(table)
    assert (best[1][:2], odd[1][-1], "*" in odd[1]) == ("**", "†", False)
    assert float(odd[1][:-1]) > float(best[1][2:6])
    assert "† lacks" in table.caption


@pytest.mark.parametrize(
    ("chosen", "words"),
    [
        ({"methods": ["fpda"]}, "no result has the method 'fpda'. they have: fpad"),
        ({"methods": ["fpad=blind"]}, "two methods would be named blind"),
        ({"metrics": ["pooled@0.42"]}, "no metric 'pooled@0.42'"),
        ({"metrics": ["positives"]}, "no result has the metric positives"),
        ({"splits": ["dev1"]}, "no result has the split 'dev1'"),
        ({"shots": [2]}, "no result has 2 shots"),
    ],
)
def test_a_choice_that_no_result_has_is_refused(runs, chosen, words):
    with pytest.raises(UserError) as error:
        exhibits(runs, **chosen)
    assert words in str(error.value).lower()


def test_a_variant_is_chosen_by_its_label(runs):
    table = exhibits(runs, methods=["fpad (adaptation_weight=1)=strong"], splits=["randomSplit1"])
    assert [row["method"] for row in table[0]["table1"].table.rows] == ["strong"]


def test_an_ablation_holds_the_plain_method_at_its_own_value_on_shared_seeds(runs):
    rows = exhibits(runs)[0]["figure3_adaptation_weight"].table.rows
    assert [(row["value"], row["over"]) for row in rows] == [(0.5, "1 seed"), (1, "1 seed")]
    plain = next(run.result for run in runs if run.result.method.name == "fpad")
    assert rows[0]["pooled @0.5"].value == plain.score


def drawn(exhibit, styles):
    canvas = Canvas(styles)
    exhibit.draw(canvas)
    return canvas


def test_figures_have_no_title_fit_a_column_and_keep_each_method_s_style(runs):
    found, styles = exhibits(runs, methods=["fpad=F-PAD", "protonet:ProtoNet=Ours", "blind"])
    seen = set()
    for name in ("map_by_tiou", "figure6_spread", "errors", "figure5_timelines"):
        canvas = drawn(found[name], styles)
        assert canvas.get_figwidth() == (TEXT_WIDTH if "timelines" in name else COLUMN_WIDTH)
        assert not canvas.get_suptitle()
        if name in ("map_by_tiou", "figure6_spread"):
            (legend,) = canvas.legends
            looks = [(line.get_color(), line.get_marker()) for line in legend.legend_handles]
            seen |= set(zip((text.get_text() for text in legend.texts), looks, strict=True))
            lines = [line for axes in canvas.axes for line in axes.lines]
            assert {(line.get_color(), line.get_marker()) for line in lines} == set(looks)
    assert dict(seen)["F-PAD"] == exhibits(runs[8:9])[1]["fpad"]
    assert [len(set(part)) for part in zip(*dict(seen).values(), strict=True)] == [len(seen)] * 2


def test_unknown_pretraining_is_never_plotted_as_no_overlap(made):
    def marks(**options):
        runs = [run for split in SPLITS[:2] for run in made("a", seeds=[0], split=split, **options)]
        found = leakage_section(experiments_of(runs)[0]).exhibits
        canvases = (drawn(one, {}) for one in found if one.table.name == "map_by_overlap")
        panels = (axes for canvas in canvases for axes in canvas.axes)
        lines = (line for axes in panels if "pretrain" in axes.get_xlabel() for line in axes.lines)
        return [x for line in lines for x in line.get_xdata()]

    assert (marks(seen=7), marks(lineage="unknown")) == ([50, 50], [])


@pytest.mark.parametrize(("lineage", "panels"), [("list", 2), ("unknown", 1)])
def test_leakage_figures_have_no_empty_panel_and_no_cut_label(made, lineage, panels):
    runs = made("a", seeds=[0], track="zero-shot", split="zero_shot_75_25_0", lineage=lineage)
    first, second = leakage_section(experiments_of(runs)[0]).exhibits
    for exhibit in (first, second):
        draw = Mock(wraps=exhibit.draw)
        figure_files("figure", draw, {})
        (canvas,) = draw.call_args.args
        assert len(canvas.axes) == panels
        assert canvas.axes[0].yaxis.label.get_window_extent().y1 <= canvas.bbox.y1


@pytest.mark.parametrize(
    ("high", "text"), [(-0.00021, "−0.02"), (0.0002, "0.0"), (-0.00061, "−0.1"), (-0.012, "−1.2")]
)
def test_an_interval_that_leaves_out_zero_does_not_seem_to_reach_it(high, text):
    assert shown(Estimate(-0.023, -0.046, high)) == f"−2.3 [−4.6, {text}]"


@pytest.fixture
def tables(runs, tmp_path):
    make_report([run.path for run in runs], tmp_path / "out", methods={ODD: ODD, "fpad": "F-PAD"})
    return tmp_path / "out" / "tables"


def test_names_stay_text(tables):
    table = tables / "thumos14-plain/leaderboard_1shot_randomSplit1"
    rows = csv.DictReader(table.with_suffix(".csv").read_text().splitlines())
    assert f"'{ODD}" in [row["method"] for row in rows]
    rows = json.loads(table.with_suffix(".json").read_text())["rows"]
    assert ODD in [row["method"] for row in rows]
    assert r"=cmd\|\<img" in table.with_suffix(".md").read_text()
    assert "<img src=x" not in tables.with_name("index.html").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_table_compiles_with_a_label_of_its_own(tables, tmp_path):
    texts = [path.read_text() for path in tables.rglob("*.tex")]
    labels = re.findall(r"\\label\{(.*?)\}", "".join(texts))
    assert len(set(labels)) == len(labels) >= len(texts)
    assert any("\nrank & method & " in text for text in texts)
    for packages in ("booktabs", "booktabs,graphicx"):
        start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
        (tmp_path / "all.tex").write_text(start + "\\clearpage\n".join(texts) + r"\end{document}")
        words = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "all.tex"]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]


def test_one_ablation_table_holds_every_variant_with_its_difference(made):
    def entry(skill, seeds=(0, 1, 2), **changed):
        settings = {"mirror": True, "layers": 2} | changed
        return made("a", skill, seeds, changed=changed, method={"settings": settings})

    full, weak = entry(3, range(4)), entry(0, mirror=False)
    table = exhibits(full + weak + entry(3, mirror=False, layers=1))[0]["ablations"].table
    cells = [
        (row["method"], row["layers"], row["mirror"], row["significant"]) for row in table.rows
    ]
    assert cells == [("a (full)", "2", "✓", None), ("a", "2", "✗", "yes"), ("a", "1", "✗", "no")]
    means = [mean(run.result.score for run in runs) for runs in (full[:3], weak)]
    assert [row["pooled @0.5"].value for row in table.rows[:2]] == pytest.approx(means)
    assert table.rows[1]["difference from full"].value == pytest.approx(means[1] - means[0])
    assert r"$\surd$" in as_latex(table)


def test_the_main_table_marks_scores_that_are_significantly_below_the_best(made):
    runs = made("a", 2) + made("b", 2) + made("c", 0)
    for significance in (False, True):
        chosen = {"metrics": ["pooled"], "methods": list("abc"), "significance": significance}
        table = exhibits(runs, **chosen)[0]["table1"].table
        assert [[*row.values()][1].sign for row in table.wide] == ["", "", "*" * significance]
        assert ("* is significantly below" in table.caption) == significance


def test_curves_show_each_logged_value_at_its_own_steps(made):
    (run,) = made("a", seeds=[0])
    assert "training_curves" not in exhibits([run])[0]
    log = "step,loss,validation mAP\n1,0.9,\n2,0.5,0.1\n3,0.4,\n4,0.3,0.2\n"
    run.path.with_suffix(".training.csv").write_text(log)
    panels = drawn(exhibits([run])[0]["training_curves"], {}).axes
    assert {axes.get_ylabel(): axes.lines[0].get_xydata().tolist() for axes in panels} == {
        "loss": [[1, 0.9], [2, 0.5], [3, 0.4], [4, 0.3]],
        "validation mAP": [[2, 0.1], [4, 0.2]],
    }
