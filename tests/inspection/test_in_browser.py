"""The page in a real browser shows what the tables hold."""

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from fpad_bench import inspect_result
from fpad_bench.inspection import page as page_module
from tests import tiny
from tests.browser import chromium, needs_chromium
from tests.inspection.random_runs import random_run

ODD = '<img src=x onerror="document.title=1">&{{7*7}}<!--<script>'

pytestmark = [needs_chromium, pytest.mark.xdist_group("browser")]


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiny, "NOVEL", [*tiny.NOVEL[:-1], f"z{ODD}"])
        patch.setattr(tiny, "CLASSES", [*tiny.BASE, *tiny.NOVEL])
        runs = [random_run(folder, name=name, luck=len(name), episodes=60) for name in (ODD, "b")]
    return inspect_result(*runs, out=folder / "page", data=folder / "data")


def each(browser, selector, value="one.textContent.trim()"):
    script = f"return [...document.querySelectorAll(arguments[0])].map((one) => {value})"
    return browser.execute_script(script, selector)


def choose(browser, **choices):
    for name, text in choices.items():
        Select(browser.find_element(By.ID, name)).select_by_visible_text(text)


def listed(browser):
    return list(map(int, each(browser, "#list button", "one.firstChild.textContent")))


def test_figures_and_names_show_as_they_are(browser, found):
    browser.get(found.page.as_uri())
    assert browser.title == f"Errors of {ODD} and b"
    assert each(browser, "#classes [data-class]")[-1] == f"z{ODD}"
    assert each(browser, ".score") == [f"{100 * one.score:.1f}" for one in found.results.values()]
    counts = found.errors.pivot(index="kind", columns="run", values="count")
    shown = each(browser, "#errors [data-column=count] div")
    assert shown == [f"{n:,}" for n in counts.loc[found.errors.kind.unique()].to_numpy().ravel()]
    assert len(each(browser, "#curves polyline", "0")) == 6
    choose(browser, **{"class": f"z{ODD}"})
    assert each(browser, "#timeline h4")[0].startswith(f"z{ODD}")
    assert not each(browser, "img")

    browser.set_window_size(360, 800)
    assert each(browser, "html", "one.scrollWidth <= one.clientWidth") == [True]
    assert not browser.get_log("browser")


def test_episodes_come_worst_first_by_class_and_kind(browser, found):
    browser.get(found.page.as_uri())
    first, second = (own.set_index("episode") for _, own in found.episodes.groupby("run"))
    assert listed(browser) == first.index[:12].tolist()
    figures = [
        (own.errors[listed(browser)[0]], own.ap[listed(browser)[0]]) for own in (first, second)
    ]
    shown = list(map(float, each(browser, "#list tr:first-child .number")))
    assert shown == pytest.approx([x for n, ap in figures for x in (n, 100 * ap)], abs=0.06)
    browser.find_element(By.ID, "later").click()
    assert listed(browser) == first.index[12:24].tolist()

    choose(browser, order="more in B than in A")
    worse = second.errors - first.errors
    assert worse[listed(browser)].tolist() == worse.nlargest(12).tolist()

    browser.find_element(By.CSS_SELECTOR, "[data-kind=background]").click()
    choose(browser, order="most first, in B", **{"class": "fencing"})
    own = found.detections.query(
        "run == 'b' and top and label == 'fencing' and kind == 'background'"
    )
    counts = own.episode.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    assert listed(browser)[: len(counts)] == counts.index[:12].tolist()


def test_a_timeline_draws_each_segment_of_its_episode(browser, found):
    browser.get(found.page.as_uri())
    browser.find_element(By.ID, "find").send_keys("57")
    choose(browser, depth="all detections")
    assert each(browser, "#title")[0].startswith("Episode 57:")
    read = "(one.dispatchEvent(new Event('pointerenter')), detail.textContent.split(': ')[1])"
    for table, column, selector in (
        (found.detections, "kind", ".bar:not(.truth)"),
        (found.instances, "outcome", ".bar.truth"),
    ):
        rows = table[table.episode == 57][["label", "start", "end", column]].to_numpy()
        expected = [
            f"{c}, {a:.2f} to {b:.2f} s, {kind.replace('_', ' ')}" for c, a, b, kind in rows
        ]
        assert sorted(each(browser, selector, read)) == sorted(expected)
    assert len(each(browser, ".bar.pale")) == len(found.detections.query("episode == 57 and ~top"))

    first = found.instances.query("episode == 57").iloc[0]
    place = "[one.style.left, one.style.width].map(parseFloat)"
    share = [100 * seconds / tiny.DURATION for seconds in (first.start, first.end - first.start)]
    assert pytest.approx(share, abs=1e-3) in each(browser, ".bar.truth", place)
    browser.find_element(By.ID, "in").click()
    assert each(browser, ".axis span")[0] == "10 s"


def test_a_very_large_run_keeps_what_matters_and_says_so(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "MOST_DETECTIONS_HELD", 12 * 2)
    found = inspect_result(random_run(tmp_path), out=tmp_path / "page")
    browser.get(found.page.as_uri())
    own = found.detections[found.detections.episode == found.episodes.episode[0]].reset_index()
    kept = (own.top | (own.kind == "correct") | (own.index < 2)).sum()
    assert each(browser, "#remarks") == [f"The page holds {kept} of the {len(own)} detections."]
