import re
import shlex
from pathlib import Path

import pytest

import fpad_bench
from fpad_bench.cli.main import parse
from fpad_bench.methods.registry import BUILT_IN, find_method
from tests import tiny as tiny_data

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language=r"\w*"):
    every = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
    return [code for kind, code in every if re.fullmatch(language, kind)]


def commands(page):
    lines = re.findall(
        r"(?:^|bin/)fpad-bench (.*)", "".join(blocks(page)).replace("\\\n", ""), re.M
    )
    return [shlex.split(re.sub(r"\[(.*?)\]", r"\1", line), comments=True) for line in lines]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_calls_and_links_exist(page):
    text = page.read_text()
    assert all(parse(words).execute for words in commands(page))
    assert set(re.findall(r"\bfpad_bench\.(\w+)\(", text)) <= set(fpad_bench.__all__)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.fixture(scope="module")
def published():
    table = fpad_bench.load_results(published=True)
    return table[(table.dataset == "thumos14") & (table.changed_settings == "")]


@pytest.mark.parametrize(("page", "count"), [("README.md", 24), ("docs/results.md", 76)])
def test_the_tables_of_scores_are_the_published_results(published, page, count):
    checked = 0
    for table in re.findall(r"^\| method \|.*?\n\n", (ROOT / page).read_text(), re.S | re.M):
        header, _, *rows = (line.strip("|").split("|") for line in table.strip().splitlines())
        for method, *cells in rows:
            for title, cell in zip(header[1:], cells, strict=True):
                family, shots = re.search(r"`(\w+)`(?:, (\d)-shot)?", title).groups("0")
                runs = published[(published.family == family) & (published.shots == int(shots))]
                runs = runs[runs.method == method.strip(" `")]
                scores = 100 * runs["positives" if "positives" in title else "score"]
                scores = scores.groupby(runs.split).mean() if runs.split.nunique() > 1 else scores
                assert runs.entry.nunique() <= 1
                expected = f"{scores.mean():.1f} ± {scores.std():.1f}" if len(runs) else ""
                assert cell.strip() == expected
                checked += bool(expected)
    assert checked == count


def test_the_published_results_are_of_todays_methods(published):
    for name in BUILT_IN:
        assert set(published.revision[published.method == name]) == {find_method(name)[1].revision}


def test_every_public_name_resolves():
    assert all(callable(getattr(fpad_bench, name)) for name in fpad_bench.__all__)


def test_the_walkthrough_goes_from_a_table_to_a_leaderboard(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_data.write(Path("data"))
    folder = Path("data/tiny").rename("data/kitchen")
    (folder / "annotations/tiny.json").unlink()
    rows = [
        f"{name},{one['segment'][0]},{one['segment'][1]},{one['label']},{video['subset']},40"
        for name, video in tiny_data.annotations().items()
        for one in video["annotations"]
    ]
    header = blocks("docs/own-data.md")[1].splitlines()[0]
    (folder / "annotations/labels.csv").write_text("\n".join([header, *rows]))
    (folder / "features/marks/features.json").write_text(blocks("docs/own-data.md", "json")[0])

    for words in commands("docs/own-data.md"):
        quick = ["--episodes", 20] * (words[0] == "run") + ["--set=steps=10"] * ("dense" in words)
        status, _, err = cli(*words, *quick)
        assert status == 0, err
    results = [fpad_bench.load_result(path) for path in Path("results").rglob("*.json")]
    assert sorted(one.leakage.status for one in results) == ["controlled", *["overlapping"] * 2]
    assert "sliding-window" in Path("report/index.html").read_text()
