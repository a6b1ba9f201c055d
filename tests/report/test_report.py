import csv
import json
import re
import shutil
import subprocess

import pytest

from fpad_bench.report import contents
from fpad_bench.report.build import make_report
from fpad_bench.report.canvas import Picture
from fpad_bench.report.verify import verify_report
from tests.report.made_up import save_result

ODD = r'=cmd|<img src=x onerror="document.title=1">{{7*7}} $\bad{ &_%#^~[x]'


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A report with every kind of figure, made without the predictions."""
    folder = tmp_path_factory.mktemp("full")
    for name, skill in (("blind", -1), ("fpad", 2), (ODD, 1)):
        for split in ("randomSplit1", "controlled_randomSplit1"):
            seen = 2 * (split == "randomSplit1" and name != "blind")
            for seed in (0, 1):
                save_result(folder / "results", name, skill, split=split, seed=seed, seen=seen)
    for changed in ({"adaptation_weight": 0}, {"proposal_threshold": 0.3}):
        for seed in (0, 1):
            save_result(folder / "results", "fpad", seed=seed, seen=2, changed=changed)
    save_result(folder / "results", "fpad", features="clean-seed0")
    for path in folder.rglob("*.npz"):
        path.unlink()
    (folder / "results" / "audit.json").write_text('[{"format": "fpad_bench/result"}]')
    return folder / "out", make_report(folder / "results", folder / "out")


@pytest.fixture
def small(tmp_path, monkeypatch):
    """One result, and figures that take no time to draw."""
    monkeypatch.setattr(
        contents, "picture", lambda name, title, _: Picture(name, title, b"a", b"b")
    )
    return save_result(tmp_path / "results", "fpad").path


def test_every_table_and_figure_of_the_paper_is_made(full):
    out, made = full
    assert {name.rpartition("/")[2] for name in made.figures} == {
        "figure3_adaptation_weight",
        "figure4_proposal_threshold",
        "figure5_timelines",
        "figure6_spread",
        "class_ap_by_relation",
        "map_by_tiou",
        "map_by_overlap",
        "errors",
        "split_gap",
        "paired_backbones",
    }
    assert {"thumos14-plain/table1", "table1_reported"} <= {*made.tables}
    assert all((out / f"figures/{name}.pdf").read_bytes()[:4] == b"%PDF" for name in made.figures)
    assert not re.search(r'(src|href)="(?!data:)', (out / "index.html").read_text())


def test_a_second_drawing_gives_the_same_bytes(full):
    out, made = full
    found = verify_report(out.with_name("results"), out)
    assert (found.problems, len(found.without_predictions)) == ([], made.results)
    assert found.files == 1 + 4 * len(made.tables) + 2 * len(made.figures)


def test_names_stay_text(full):
    table = full[0] / "tables/thumos14-plain/leaderboard_1shot_randomSplit1"
    rows = csv.DictReader(table.with_suffix(".csv").read_text().splitlines())
    assert f"'{ODD}" in [row["method"] for row in rows]
    assert ODD in [
        row["method"] for row in json.loads(table.with_suffix(".json").read_text())["rows"]
    ]
    assert r"=cmd\|\<img" in table.with_suffix(".md").read_text()
    assert "<img src=x" not in (full[0] / "index.html").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_every_table_compiles(full, tmp_path, packages):
    inputs = "".join(rf"\input{{{path}}}\clearpage" for path in full[0].rglob("*.tex"))
    start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (tmp_path / "all.tex").write_text(start + inputs + r"\end{document}")
    words = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


USE_THE_PAGE = """<script>
const names = (board) => [...board.querySelectorAll("tbody summary")]
  .filter((one) => one.checkVisibility()).map((one) => one.textContent.slice(0, 5));
const boards = () => [...document.querySelectorAll("article")].map(names).filter((n) => n.length);
const choose = (name, value) => {
  form.elements[name][value === true ? "checked" : "value"] = value;
  form.dispatchEvent(new Event("change"));
  return boards();
};
const seen = { title: document.title, plain: choose("features", "plain") };
document.querySelectorAll("section:not([hidden]) article th button")[2].click();
document.querySelectorAll("section:not([hidden]) article th button")[2].click();
seen.sorted = boards()[0];
seen.overlapping = choose("leakage", "overlapping");
seen.variants = choose("variants", true)[0].length;
document.body.textContent = `SEEN${JSON.stringify(seen)}SEEN`;
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_sorts_and_filters_and_keeps_blind_in_view(full, tmp_path):
    page = tmp_path / "page.html"
    page.write_text((full[0] / "index.html").read_text() + USE_THE_PAGE)
    words = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    words += [f"--user-data-dir={tmp_path}", "--dump-dom", page.as_uri()]
    seen = json.loads(subprocess.check_output(words, text=True, timeout=120).split("SEEN")[1])
    best_first = ["fpad", "=cmd|", "blind"]
    assert seen == {
        "title": "fpad_bench leaderboard",
        "plain": [best_first, best_first],
        "sorted": best_first[::-1],
        "overlapping": [best_first[::-1]],
        "variants": 5,
    }


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda one: one["metrics"]["episode"]["map"].__setitem__(0, 0.99), "metrics.episode"),
        (lambda one: one["analysis"]["errors"].update(missed=0), "analysis.errors"),
        (lambda one: one["analysis"].update(pooled=one["analysis"]["episode"]), "analysis.pooled"),
        (lambda one: one["episodes"].update(fingerprint="other"), "other episodes"),
    ],
)
def test_verify_catches_an_edited_result(small, cli, change, words):
    assert cli("report", small, "--verify")[0] == 0
    edit(small, change)
    status, out, _ = cli("report", small, "--verify")
    assert (status, words in out) == (1, True)


def test_verify_says_when_it_could_not_rescore(small, cli):
    small.with_suffix(".npz").unlink()
    status, out, _ = cli("report", small, "--verify")
    assert (status, "Not verified: 1 result(s) have no predictions" in out) == (3, True)
    edit(small, lambda one: one["metrics"]["pooled"]["map"].__setitem__(2, 0.99))
    assert cli("report", small, "--verify")[0] == 1


@pytest.mark.parametrize("pattern", ["index.html", "errors.png", "table1.tex"])
def test_verify_catches_an_edited_file_and_leaves_it(small, cli, tmp_path, pattern):
    out = tmp_path / "out"
    assert cli("report", small, "--out", out, "--verify")[0] == 0
    (path,) = out.rglob(pattern)
    path.write_bytes(b"edited")
    status, printed, _ = cli("report", small, "--out", out, "--verify")
    assert (status, str(path) in printed, path.read_bytes()) == (1, True, b"edited")


def test_a_report_replaces_an_earlier_one_and_nothing_else(small, cli, tmp_path):
    out = tmp_path / "results" / "site"
    make_report(save_result(tmp_path / "other", "fpad", features="old").path, out)
    (out / "tables" / "mine.md").write_text("mine")
    assert make_report(tmp_path / "results", out).results == 1
    assert (list(out.glob("*/thumos14-old/*")), (out / "tables/mine.md").exists()) == ([], True)

    (tmp_path / "index.html").write_text("my home page")
    assert cli("report", small, "--out", tmp_path)[0] == 2
    assert (tmp_path / "index.html").read_text() == "my home page"


def test_of_two_results_for_one_cell_the_newer_is_used_and_the_page_says_so(small, tmp_path):
    newer = save_result(small.parent, "fpad", 3, created="2027-02-01T00:00:00+00:00").result
    made = make_report(small.parent, tmp_path / "out")
    (table,) = (tmp_path / "out").rglob("table1.json")
    (row,) = json.loads(table.read_text())["rows"]
    assert row["pooled @0.5"] == pytest.approx(newer.metrics.pooled.at(0.5))
    assert f"{small.name} is left out" in made.notes[0]
    assert made.notes[0] in (tmp_path / "out" / "index.html").read_text()


def test_a_damaged_result_or_an_empty_folder_is_refused(small, cli, tmp_path):
    small.write_text(small.read_text()[:500])
    status, _, error = cli("report", small.parent, "--out", tmp_path / "out")
    assert (status, small.name in error) == (2, True)
    small.unlink()
    assert "No result files" in cli("report", small.parent, "--out", tmp_path / "out")[2]
