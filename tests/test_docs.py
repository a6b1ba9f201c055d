import re
import shlex
from pathlib import Path

import pytest

import fpad_bench
from fpad_bench.cli.main import parse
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
