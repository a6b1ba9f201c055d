"""The page in a real browser, from local files."""

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from fpad_bench import make_report
from fpad_bench.report import build, scope
from tests.browser import chromium, needs_chromium
from tests.report.made_up import save_result

ODD = '<img src=x onerror="document.title=1">&{{7*7}}'
VIEW = ".view:not([hidden])"

pytestmark = [needs_chromium, pytest.mark.xdist_group("browser")]


@pytest.fixture(scope="module")
def address(tmp_path_factory, blank_figures):
    folder = tmp_path_factory.mktemp("page")

    def save(place, name, skill, seeds=(0,), **options):
        options = {"track": "five-way", "synthetic": False, "lineage": "unknown"} | options
        return [save_result(folder / place, name, skill, seed=n, **options) for n in seeds]

    published = []
    for name, skill in (("blind", -1), ("fpad", 1), ("dense", 3)):
        about = {"citation": f"{name}'s paper", "reproduction": name == "fpad"}
        published += save("package", name, skill, (0, 1, 2), method=about)
        published += save("package", name, skill, shots=5, method=about)
        published += save("package", name, skill, split="controlled_randomSplit1", method=about)
    published += save("package", "fpad", 0, (0, 1, 2), changed={"adaptation_weight": 0})
    published += save("package", "dense", 2, track="zero-shot", split="zero_shot_75_25_0")
    save("results", ODD, 2)
    save("results", "outside", 2, origin="self-reported")
    save("results", "tuning", 2, queries="training", split="dev1")
    save("results", "quick", 2, track=None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scope, "published_runs", lambda: published)
        patch.setattr(build, "figure_files", blank_figures)
        make_report(folder / "results", folder / "site", everything=True)
    return (folder / "site/index.html").as_uri()


class Page:
    def __init__(self, driver, address):
        self.driver, self.address = driver, address

    def open(self, state="", width=1200, scheme="light"):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        colours = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", colours)
        self.driver.get("about:blank")
        self.driver.get(f"{self.address}#{state}")

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def visible(self, selector, value="one.textContent.trim()"):
        every = "[...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"
        return self.driver.execute_script(f"return {every}.map((one) => {value})", selector)

    def methods(self):
        return self.visible(".who button")

    def choose(self, value):
        self.one(f'#menu [data-value="{value}"]').click()
        self.wait_for(f'#menu [data-value="{value}"][aria-current]')

    def wait_for(self, selector):
        WebDriverWait(self.driver, 60, 0.02).until(lambda _: self.visible(selector))

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(60):
            self.press(Keys.TAB)
            if self.visible(f"{selector}:focus-visible"):
                return
        pytest.fail(f"the keyboard does not reach {selector}")


@pytest.fixture(scope="module")
def browser(address):
    with chromium() as driver:
        yield Page(driver, address)


@pytest.fixture
def page(browser):
    yield browser
    assert browser.driver.get_log("browser") == []


def test_it_opens_on_the_main_board_and_marks_the_user_s_entry(page):
    page.open("track=nonsense&sort.board=nothing")
    assert page.visible("h2") == ["THUMOS14, plain features: randomSplit1, 1-shot"]
    assert page.methods() == ["dense", "fpad", "blind", ODD]
    assert page.visible(".rank") == ["1", "2", "3", "–"]
    assert page.visible('[data-entry="fpad"] .tag') == ["reproduction"]
    assert page.visible('[data-entry="blind"] td')[-1] == "no features"
    assert page.visible(".own .tag") == ["yours", "incomplete: lacks randomSplit1 seeds 1, 2"]
    assert page.visible('[data-line="track"] .has-own') == ["Five-way", "Custom"]
    assert "F-PAD paper reported" in page.visible(".reported h3")[0]


def test_the_menu_shows_one_board_with_only_its_own_figures(page):
    page.open()
    assert not any("5shot" in name for name in page.visible("img", "one.src"))
    page.choose("5")
    assert {"5shot" in name for name in page.visible("img", "one.src")} == {True}
    page.choose("1")
    page.choose("controlled_randomSplit1")
    assert page.methods() == ["dense", "fpad", "blind"]
    assert "chosen not to overlap sports1m (direct)" in page.one(VIEW).text
    page.choose("zero-shot")
    assert "FreeZAD" in page.one(f"{VIEW} .reported").text
    assert "blind has not been run" in page.one(VIEW).text
    page.driver.back()
    page.wait_for('#menu [data-value="controlled_randomSplit1"][aria-current]')


def test_filters_sort_and_open_entries_survive_a_reload(page):
    page.open()
    assert "pooled mAP@0.3:0.7" not in page.visible("th")
    for name in ("variants", "averages"):
        page.one(f"[name={name}]").click()
    page.one("[name=find]").send_keys("FPAD")
    for _ in range(2):
        page.one(f'{VIEW} th[data-name="pooled @0.5"]').click()
    page.one(f'{VIEW} [data-entry="fpad"] button').click()
    for _ in range(2):
        assert page.methods() == ["blind", "fpad (adaptation_weight=0)", "fpad"]
        assert "pooled mAP@0.3:0.7" in page.visible("th")
        (details,) = page.visible(".more")
        assert all(words in details for words in ("What fpad does.", "fpad's paper", "--seed 2"))
        page.driver.refresh()
    assert page.one("[name=find]").get_property("value") == "FPAD"


@pytest.mark.parametrize(
    ("state", "words", "methods"),
    [
        (
            "episodes=self-reported",
            "Self-reported.",
            ["dense", "fpad", "blind", "outside"],
        ),
        ("episodes=development", "Development episodes.", ["tuning"]),
        ("track=custom", "Custom episodes.", ["quick"]),
    ],
)
def test_other_kinds_of_run_stand_apart_and_say_so(page, state, words, methods):
    page.open(state)
    assert (page.visible(".state b")[0], page.methods()) == (words, methods)


def test_a_status_leads_to_its_meaning(page):
    page.open()
    page.one(f"{VIEW} a.status").click()
    page.wait_for('[data-key="leakage"]')
    assert 0 <= page.visible('[data-key="leakage"]', "one.getBoundingClientRect().top + 1")[0] < 400


def test_on_a_phone_names_stay_in_view_and_figures_open(page):
    page.open("averages=1&open=dense", width=360)
    assert page.visible("html", "one.scrollWidth <= one.clientWidth") == [True]
    assert page.visible(".scroll", "(one.scrollLeft = 999, one.scrollLeft > 100)")[0]
    edges = "[one.getBoundingClientRect().left, one.getBoundingClientRect().right]"
    assert all(0 <= a < b < 200 for a, b in page.visible(".who button", edges))
    assert all(0 <= a < b <= 360 for a, b in page.visible(".more pre", edges))
    page.one(f"{VIEW} a.figure").click()
    assert page.driver.current_url.endswith("map_by_tiou.png")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast_in_both_colour_schemes(page, scheme):
    def luminance(colour):
        parts = [int(part) / 255 for part in colour[4:-1].split(",")]
        linear = [x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    page.open(scheme=scheme)
    behind = """(function behind(e) { const colour = getComputedStyle(e).backgroundColor;
        return colour.startsWith("rgba") ? behind(e.parentElement) : colour; })(one)"""
    pairs = page.visible(
        "p, a:not(.figure), td, small, .tag", f"[getComputedStyle(one).color, {behind}]"
    )
    levels = [sorted(map(luminance, pair)) for pair in {tuple(pair) for pair in pairs}]
    assert min(light / dark for dark, light in levels) > 4.5
    assert (luminance(page.visible("body", behind)[0]) < 0.1) == (scheme == "dark")


def test_it_works_by_keyboard(page):
    page.open()
    page.tab_to('#menu [data-value="5"]')
    page.press(Keys.ENTER)
    page.wait_for('#menu [data-value="5"][aria-current]:focus')
    page.tab_to('th[data-name="method"] button')
    page.press(Keys.SPACE)
    assert page.methods() == ["blind", "dense", "fpad"]
    page.tab_to('[data-entry="dense"] button')
    page.press(Keys.ENTER)
    assert page.visible('[aria-expanded="true"]:focus') == ["dense"]
