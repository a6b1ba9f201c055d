"""Each figure in the README and on the page of results is that of the published results."""

import re
from pathlib import Path

import pytest

import fpad_bench
from fpad_bench.methods.registry import BUILT_IN, find_method
from fpad_bench.protocol.benchmarks import BENCHMARKS
from fpad_bench.report.boards.reported import REPORTED
from fpad_bench.report.contents import contents_of
from fpad_bench.report.paper.selection import Selection
from fpad_bench.report.tables import percent
from fpad_bench.results.files import published_runs

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()
ENDS = "smallest", "largest"
SCORE_TABLE = re.compile(r"^\| (?:method|`blind` on|on `toy`).*?\n\n", re.S | re.M)


@pytest.fixture(scope="module")
def published():
    table = fpad_bench.load_results(published=True)
    table = table[~table.path.str.contains("reports/studies/")]
    return table[table.benchmark.notna() & (table.changed_settings == "")]


def expected_cell(published, headings):
    """The headings of a cell name its method, benchmark, shots and metric."""
    words = set(re.findall(r"`([\w-]+)`", headings))
    (method,), (benchmark,) = words & BUILT_IN.keys(), words & {*BENCHMARKS}
    (metric,) = words - {method, benchmark} or {"score"}
    shots = re.search(r"(\d)-shot", headings)
    runs = published[(published.benchmark == benchmark) & (published.method == method)]
    runs = runs[runs.shots == (int(shots[1]) if shots else 0)]
    is_end_to_end = runs.features.fillna("").str.startswith("video through")
    runs = runs[is_end_to_end == ("end to end" in headings)].dropna(subset=metric)
    if runs.empty:
        return ""
    assert runs.entry.nunique() == 1
    scores = 100 * runs[metric]
    scores = scores.groupby(runs.split).mean() if runs.split.nunique() > 1 else scores
    return f"{scores.mean():.1f} ± {scores.std():.1f}"


@pytest.mark.parametrize(("page", "count"), [("README.md", 31), ("docs/results.md", 148)])
def test_the_tables_of_scores_are_the_published_results(published, page, count):
    checked = 0
    for table in SCORE_TABLE.findall((ROOT / page).read_text()):
        (corner, *titles), _, *rows = (
            line.strip("|").split("|") for line in table.strip().splitlines()
        )
        for label, *cells in rows:
            for title, cell in zip(titles, cells, strict=True):
                assert cell.strip() == expected_cell(published, f"{corner} {label} {title}")
                checked += bool(cell.strip())
    assert checked == count


def test_the_other_figures_of_the_readme_are_published_ones(published):
    runs = published_runs("studies")
    views = contents_of(runs, {run.path for run in runs}, Selection()).views
    stills, _, clips, *detection = (
        next(view for view in views if "study" in view.place).section.exhibits[1].table.rows
    )
    spans = [
        " to ".join(dict.fromkeys(percent(row[f"{end} effect"].value) for end in ENDS))
        for row in (stills, clips, *detection)
    ]
    assert re.findall(r"\| (?:retrieval|detection) \| (.*) \|", README) == spans
    assert stills["controls that differ"] == "1 of 3"
    assert "one of the three control pairs differs" in README

    blind, reported = re.search(r"scores (\S+) on that metric, .* at (\S+)\.", README).groups()
    assert expected_cell(published, "`blind` `activitynet12` 1-shot `episode`").startswith(blind)
    assert reported in _reported_figures()


def _reported_figures():
    first = REPORTED[0].table.rows
    return {percent(cell.value) for row in first for cell in row.values() if hasattr(cell, "value")}


@pytest.mark.parametrize("name", BENCHMARKS)
def test_each_benchmark_has_every_run_of_its_methods_at_todays_revision(published, name):
    benchmark, runs = BENCHMARKS[name], published[published.benchmark == name]
    assert set(runs.method) == set(benchmark.methods)
    for (method, _), own in runs.groupby(["method", "entry"]):
        assert set(own.revision) == {find_method(method)[1].revision}
        assert set(own.split) == set(benchmark.splits)
        assert len(own) == len(benchmark.splits) * own.shots.nunique() * own.seed.nunique()
