"""The page in Chromium and in Firefox, from local files."""

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from fpad_bench import make_report
from fpad_bench.report import build, scope
from fpad_bench.splits.split import load_split
from tests.browser import chromium, firefox
from tests.report.made_up import save_result

ODD = '<img src=x onerror="document.title=1">&{{7*7}}'
VIEW = ".view:not([hidden])"
PHONE = (360, 640)

pytestmark = pytest.mark.xdist_group("browser")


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
    published += save("package", "sliding-window", 1, split="paper_11_9")
    published += save("package", "cdc", 1, split="paper_11_9")
    published += save("package", "dense", 2, features="leaky", lineage="list", seen=2)
    save("results", "dense", 2, (1,), created="2028")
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
        self.driver, self.address, self.errors = driver, address, []
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def open(self, state="", size=(1200, 800)):
        viewport = dict(zip(("width", "height"), size, strict=True))
        window = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=window, viewport=viewport)
        self.driver.get("about:blank")
        self.driver.get(f"{self.address}#{state}")

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def visible(self, selector, value="one.textContent.trim()"):
        every = "[...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"
        return self.driver.execute_script(f"return {every}.map((one) => {value})", selector)

    def heading(self):
        return self.visible("h2")[0]

    def follow(self, selector):
        before = self.driver.current_url
        self.one(selector).click()
        self.until(lambda: self.driver.current_url != before)

    def until(self, condition):
        WebDriverWait(self.driver, 20, 0.02).until(lambda _: condition())

    def methods(self):
        return self.visible(".who button")

    def choose(self, value):
        self.one(f'#menu [data-value="{value}"]').click()
        self.wait_for(f'#menu [data-value="{value}"][aria-current]')

    def wait_for(self, selector):
        self.until(lambda: self.visible(selector))

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(60):
            self.press(Keys.TAB)
            if self.visible(f"{selector}:focus-visible"):
                return
        pytest.fail(f"the keyboard does not reach {selector}")


@pytest.fixture(scope="module", params=[chromium, firefox])
def browser(request, address):
    with request.param(bidi=True) as driver:
        yield Page(driver, address)


@pytest.fixture
def page(browser):
    yield browser
    errors, browser.errors[:] = browser.errors[:], []
    assert errors == []


def test_it_opens_on_the_main_board_and_marks_the_user_s_entry(page):
    page.open("sort.board=nothing")
    assert page.visible("#absent") == []
    assert page.visible("h2") == ["THUMOS14, plain features: randomSplit1, 1-shot"]
    assert page.methods() == ["dense", "fpad", "blind", ODD]
    assert page.visible(".rank") == ["1", "2", "3", "–"]
    assert page.visible('[data-entry="fpad"] .tag') == ["reproduction"]
    assert page.visible('[data-entry="blind"] td')[-1] == "no features"
    rerun, *tags = page.visible(".own .tag")
    assert rerun.startswith("your rerun of randomSplit1 seed 1: ")
    assert tags == ["yours", "incomplete: lacks randomSplit1 seeds 1, 2"]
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
    assert "No novel class overlaps a class of Sports-1M." in page.one(VIEW).text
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


def test_the_top_says_what_to_cite_what_was_found_and_where_the_code_is(page):
    page.open()
    cite, finding, code = page.visible(".cards > *")
    assert ("thumos14" in cite, "controls differs" in finding) == (True, True)
    assert "pip install ." in code
    page.follow("#finding a")
    page.wait_for('[data-key="leakage-retrieval"]')
    page.until(lambda: page.visible(f"{VIEW} img", "one.naturalWidth > 1000") == [True])
    assert page.visible(f"{VIEW} h3") == ["UCF101 stills", "Our studies side by side"]
    page.follow("#code a")
    page.wait_for('[data-key="manual"]')


def test_back_undoes_a_sort_and_a_search_one_step_each(page):
    page.open()
    first = page.methods()
    page.one(f'{VIEW} th[data-name="method"] button').click()
    in_order = page.methods()
    page.one("[name=find]").send_keys("dense")
    assert len({tuple(one) for one in (first, in_order, page.methods())}) == 3
    for expected in (in_order, first):
        page.driver.back()
        page.until(lambda: page.methods() == expected)  # noqa: B023


@pytest.mark.parametrize("away", ["heading", "status", "caption", "about", "zero-shot", "paper"])
def test_the_board_and_its_sort_are_kept(page, away):
    page.open("shots=1&splits=controlled_randomSplit1&sort.board=method")
    heading = page.heading()
    if away in ("heading", "status"):
        page.follow(f"{VIEW} {'a.anchor' if away == 'heading' else 'a.status'}")
        page.driver.refresh()
    else:
        link = f"{VIEW} .caption a" if away == "caption" else f'#menu [data-value="{away}"]'
        page.follow(link)
        page.until(lambda: page.heading() != heading)
        page.choose("board" if away == "paper" else "five-way")
    assert (page.heading(), page.methods()) == (heading, ["blind", "dense", "fpad"])


@pytest.mark.parametrize("state", ["track=nonsense", "shots=7", "nonsense"])
def test_an_address_that_names_no_board_says_so(page, state):
    page.open(state)
    assert f"no board with {state.split('&')[-1]}." in page.visible("#absent")[0]
    page.choose("zero-shot")
    assert page.visible("#absent") == []


@pytest.mark.parametrize(
    ("state", "words", "methods", "message"),
    [
        ("", "F-PAD", ["fpad", "blind"], "1 method matches “F-PAD”. blind is always shown"),
        ("splits=paper_11_9", "Sliding window", ["sliding-window"], "1 method matches"),
        ("", "adaptation", ["fpad (adaptation_weight=0)", "blind"], "1 method matches"),
        ("", "STALE", ["blind"], "No method here matches “STALE”. blind is always shown"),
    ],
)
def test_a_search_finds_names_as_people_write_them(page, state, words, methods, message):
    page.open(state)
    page.one("[name=find]").send_keys(words)
    assert (page.methods(), page.one("#found").text.startswith(message)) == (methods, True)


def test_a_status_leads_to_its_board_s_reason_and_classes(page):
    page.open("features=leaky")
    heading = page.heading()
    page.follow(f"{VIEW} a.status")
    top = "one.getBoundingClientRect().top + 1"
    page.until(lambda: 0 <= page.visible('[data-key="leakage"]', top)[0] < 400)
    assert page.visible('[data-key="leakage"] p')[0].startswith("overlapping for dense. The pre")
    seen = ", ".join(load_split("thumos14", "randomSplit1").novel[:2])
    assert (page.heading(), page.visible('[data-key="leakage"] dd')[0]) == (heading, seen)


def test_significance_is_said_in_words(page):
    page.open()
    assert page.visible(".verdict")[:2] == ["best", "significant"]
    page.open("splits=paper_11_9")
    assert page.visible(".verdict") == ["best", "not significant"]


def test_a_command_is_copied(page):
    page.open("open=fpad")
    page.one(f"{VIEW} .more:not([hidden]) .command button").click()
    page.until(lambda: "Copied" in page.visible(".command button"))
    command = page.visible(".more code")[0].split()
    paste = "return document.body.appendChild(document.createElement('textarea'))"
    area = page.driver.execute_script(paste)
    area.send_keys(Keys.CONTROL, "v")
    assert area.get_property("value").split() == command


def test_on_a_phone_the_first_screen_has_a_score_and_the_menu_opens(page):
    page.open("splits=controlled_randomSplit1", size=PHONE)
    corner = "[one.getBoundingClientRect().right, one.getBoundingClientRect().bottom]"
    right, bottom = page.visible(".entries td", corner)[0]
    assert (right <= PHONE[0], bottom <= PHONE[1]) == (True, True)
    assert len(page.visible(".cards > *")) == 3
    page.one("#opener").click()
    page.choose("5")


def test_on_a_phone_names_stay_in_view_and_figures_open(page):
    page.open("averages=1&open=dense", size=PHONE)
    assert page.visible("html", "one.scrollWidth <= one.clientWidth") == [True]
    assert page.visible(".scroll", "(one.scrollLeft = 999, one.scrollLeft > 100)")[0]
    edges = "[one.getBoundingClientRect().left, one.getBoundingClientRect().right]"
    assert all(0 <= a < b < 200 for a, b in page.visible(".who button", edges))
    assert all(0 <= a < b <= 360 for a, b in page.visible(".more pre", edges))
    page.follow(f"{VIEW} a.figure")
    assert page.driver.current_url.endswith("map_by_tiou.png")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast_in_both_colour_schemes(page, scheme):
    def luminance(colour):
        parts = [int(part) / 255 for part in colour[4:-1].split(",")]
        linear = [x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    page.open()
    rules = "[...document.styleSheets[0].cssRules]"
    dark = f"{rules}.find((rule) => rule.media?.mediaText.includes('dark')).media.mediaText"
    page.driver.execute_script(f"{dark} = '{'all' if scheme == 'dark' else 'not all'}'")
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
