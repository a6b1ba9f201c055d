import re

import pytest

import fpad_bench
from fpad_bench.cli.main import parse
from tests.manual import ROOT, commands

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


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
