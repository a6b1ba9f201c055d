"""The built manual. tox builds it with --strict, which finds broken links."""

import re
import subprocess
import sys

import pytest
from selenium.webdriver.support.wait import WebDriverWait

import fpad_bench
from tests.browser import chromium, needs_chromium
from tests.manual import ROOT

pytest.importorskip("mkdocs")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    subprocess.run(command, cwd=ROOT, check=True)
    return folder


def test_it_is_whole_and_loads_nothing_from_the_network(site):
    reference = (site / "api.html").read_text()
    headings = set(re.findall(r'<h3 id="fpad_bench\.[\w.]+\.(\w+)"', reference))
    assert headings == set(fpad_bench.__all__)
    assert "Raise it when the behaviour changes" in reference  # A field's comment.
    assert (site / "leaderboard/report.json").exists()
    for page in site.glob("*.html"):
        assert not re.search(r'<(script|link|img)[^>]+(src|href)="(https?:)?//', page.read_text())


@needs_chromium
def test_search_works_without_a_server(site):
    with chromium() as browser:
        browser.set_window_size(1400, 900)
        browser.get((site / "index.html").as_uri())
        browser.find_element("name", "query").send_keys("fingerprint")
        link = "css selector", '.md-search-result a[href*="protocol.html"]'
        WebDriverWait(browser, 60).until(lambda _: browser.find_elements(*link))
