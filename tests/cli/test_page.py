"""The HTML export, in headless Chromium."""

import os
import re
import shutil

import pytest
from recording import build, record
from reporting import (ANY_LIFETIME, SHOP_BYTES, SHOWN_FILE, SHOWN_NAMES, STOCK, hostile_profile,
                       merged, report)
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from toolbox import heapdex, run, workload

pytestmark = pytest.mark.slow

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--window-size=1400,900"]


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression):
        return self.driver.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map((it) => {expression})",
            selector)

    def box(self, name):
        return self.find(f'.box[aria-label^="{name}, "]')

    def names(self, selector=".box"):
        return [label.rsplit(", ", 1)[0] for label in self.each(selector, "it.ariaLabel")]

    def column(self, number):
        return self.each(f"tbody td:nth-child({number})", "it.textContent")

    def share_of_width(self, name):
        return self.box(name).rect["width"] / self.box("all").rect["width"]

    def search(self, text):
        """The amount that the page finds."""
        self.find("#search").send_keys(Keys.CONTROL, "a")
        self.find("#search").send_keys(text)
        return int(self.find("#matches").get_attribute("data-amount"))

    def choose(self, measure):
        Select(self.find("#measure")).select_by_value(measure)

    def sort_by(self, heading):
        self.driver.find_element(By.XPATH, f"//th/button[.='{heading}']").click()

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
    assert all(programs), "Chromium is missing: scripts/test installs what the tests need"
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    for flag in [*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(programs[1]), options=options)
    yield driver
    driver.quit()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a profile's page, and afterwards checks that it neither complained nor loaded more."""
    def export_and_open(*arguments):
        heapdex("export", *arguments, "-o", tmp_path / "page.html")
        browser.get((tmp_path / "page.html").as_uri())
        return Page(browser)

    yield export_and_open
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.fixture
def shop(show, tmp_path):
    return show(merged(tmp_path / "shop.hdx"), *ANY_LIFETIME)


def test_boxes_have_the_width_and_the_colour_of_their_bytes(shop):
    assert shop.share_of_width("archive") == pytest.approx(600000 / sum(SHOP_BYTES.values()), 0.01)
    assert "archive" in shop.names(".box.cold") and "scratch" in shop.names(".box.notcold")
    assert shop.names(".box.mixed") == ["all", "main"]
    assert len({shop.box(name).value_of_css_property("background")
                for name in ("archive", "scratch", "main")}) == 3
    assert "Nothing was merged away" in shop.find("#merged").text


def test_a_click_zooms_and_the_button_zooms_out(shop):
    shop.box("idle").click()
    assert sorted(shop.names()) == ["all", "buffer", "idle", "main"]
    assert shop.share_of_width("buffer") == 1
    shop.find("#reset").click()
    assert "archive" in shop.names() and shop.share_of_width("idle") < 0.02


def test_library_frames_appear_on_request(shop):
    assert "std::vector<>::reserve" not in shop.names()
    shop.find("#library").click()
    assert "std::vector<>::reserve" in shop.names()


def test_search_marks_boxes_sums_them_and_narrows_the_table(shop):
    shop.find("#search").send_keys("BUFF")
    assert shop.names(".box.match") == ["buffer", "buffer"]
    assert shop.find("#matches").text.startswith("20 kB (2.5%)")
    assert shop.column(1) == ["buffer"]


def test_everything_works_by_keyboard(shop):
    shop.press("/", Keys.TAB, Keys.TAB, Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert shop.find("#details-name").text == "scratch"
    shop.press(Keys.ENTER)
    assert sorted(shop.names()) == ["all", "main", "scratch"]
    shop.press(Keys.ESCAPE)
    assert "archive" in shop.names()
    shop.press(Keys.TAB, Keys.ENTER)
    assert shop.column(1) == sorted(SHOP_BYTES)


def test_the_table_sorts_by_any_column(shop):
    assert shop.column(1) == sorted(SHOP_BYTES, key=SHOP_BYTES.get, reverse=True)
    allocations = shop.driver.find_element(By.XPATH, "//th/button[.='Allocations']")
    allocations.click()
    assert shop.column(1)[:2] == ["scratch", "archive"]
    allocations.click()
    assert shop.column(1)[-2:] == ["archive", "scratch"]


def test_hostile_names_stay_text(show, tmp_path):
    page = show(hostile_profile(tmp_path))
    assert page.driver.title == r"<b>&\x1b.hdx"
    assert set(page.names()) == {"all", "main", *SHOWN_NAMES}
    assert set(page.column(1)) == set(SHOWN_NAMES)
    assert all(location.startswith(SHOWN_FILE) for location in page.column(2))
    assert len(page.each("script", "1")) == 2 and page.each("img", "1") == []


def test_an_empty_profile_makes_a_page(show, tmp_path):
    page = show(merged(tmp_path / "shop.hdx"), "--focus", "nothing at all")
    assert page.names() == ["all"] and "filters" in page.find("#caveats").text


def test_the_address_keeps_the_view(shop):
    def state():
        return (sorted(shop.names()), shop.column(1), shop.find("#library").is_selected(),
                shop.find("#search").get_attribute("value"), shop.find("#matches").text,
                shop.find("#measure").get_attribute("value"))
    states = [state()]
    for step in (lambda: shop.box("restock").click(), lambda: shop.find("#library").click(),
                 lambda: shop.sort_by("Function"), lambda: shop.search("st"),
                 lambda: shop.choose("count")):
        step()
        states.append(state())
    assert "archive" not in states[2][0] and "std::vector<>::reserve" in states[2][0]
    shop.driver.refresh()
    for expected in states[:0:-1]:
        assert state() == expected
        shop.driver.back()
    assert state() == states[0]
    shop.driver.forward()
    assert state() == states[1]


def test_escape_zooms_out_from_anywhere_and_the_arrows_never_zoom(shop):
    shop.box("idle").click()
    shop.press(Keys.LEFT, Keys.RIGHT)
    assert sorted(shop.names()) == ["all", "buffer", "idle", "main"]
    shop.sort_by("Function")
    shop.press(Keys.ESCAPE)
    assert "archive" in shop.names()


def test_a_hidden_match_marks_its_nearest_visible_caller(shop):
    assert shop.search("std::vector ") == SHOP_BYTES[STOCK]
    assert (shop.names(".match"), shop.names(".hides")) == ([], [STOCK])
    assert shop.search("first_only") == SHOP_BYTES["first_only"]
    assert (shop.names(".match"), shop.names(".hides")) == ([], ["main"])


def test_a_full_name_that_does_not_fit_loses_its_arguments(show, tmp_path):
    page = show(merged(tmp_path / "shop.hdx"), "--full-names", "--focus", "restock|scratch")
    assert page.box("store::Shelf<long>::stock(unsigned long)").text == "store::Shelf<>::stock()"


def test_a_phone_shows_names_and_numbers_without_scrolling(shop):
    phone = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    shop.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        assert shop.each("html", "it.scrollWidth <= it.clientWidth") == [True]
        assert shop.find("tbody tr").text.split() == ["archive", "76.4%", "600", "kB"]
    finally:
        shop.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_bytes_without_a_stack_stand_beside_the_total(show, tmp_path):
    profile = merged(tmp_path / "shop.hdx")
    lost = report("info", profile)["left_out"]["unsymbolized_bytes"]
    page = show(profile)
    assert lost > 1000
    assert f"Another {lost / 1000:.3g} kB had no stack" in page.find("#caveats").text
    assert f"Left out\n{lost / 1000:.3g} kB" in page.find("#totals").text


LOOSE = ["--cold-lifetime", 0, "--cold-density", 2]
MEASURES = {"bytes": "bytes", "count": "count", "lifetime": "lifetime_ms", "accesses": "accesses",
            "cold": "cold_bytes"}


@pytest.fixture(scope="module")
def eight_runs(tmp_path_factory):
    binary, raws = workload(8)
    profile = tmp_path_factory.mktemp("workload") / "workload.hdx"
    heapdex("merge", *raws, "--binary", binary, "-o", profile)
    return profile


def test_eight_runs_of_the_workload_stay_small_and_say_what_was_merged(show, eight_runs, tmp_path):
    page = show(eight_runs, *LOOSE)
    assert (tmp_path / "page.html").stat().st_size < 3_000_000
    stacks = report("info", eight_runs)["stacks"]
    assert re.search(rf"merged into their callers: [\d,]+ of {stacks:,} stacks",
                     page.find("#merged").text)
    page.box("toml::parse<>").click()
    assert page.share_of_width("toml::parse<>") == 1


def test_searches_count_as_top_does_by_every_measure(show, eight_runs):
    page = show(eight_runs, *LOOSE)
    location = next(it for it in page.column(2) if it.startswith("workload.cpp"))
    line = ":".join(location.split(":")[:2])
    for text in "toml::string::string", "std::vector", "json.hpp", line:
        totals = report("top", eight_runs, "--focus", text, "-n", 1, *LOOSE)["totals"]
        page.search(text)
        for key in MEASURES.values():
            page.choose(key)
            assert int(page.find("#matches").get_attribute("data-amount")) == totals[key]
            assert bool(page.each(".match, .hides", "1")) == (totals[key] > 0)
        assert totals["bytes"] > 0


def test_the_table_has_the_leaders_by_every_measure(show, tmp_path):
    """Of 2,500 sites, those with the fewest bytes have the most allocations."""
    source, profile = tmp_path / "sites.c", tmp_path / "sites.hdx"
    source.write_text("#include <stdlib.h>\nint main(void) {\n" + "".join(
        f"for (int i = 0; i < {1 + (n == 0) * 50}; i++) free(malloc({1 + 100 * n}));\n"
        for n in range(2500)) + "}\n")
    run("gcc", "-g", "-fno-builtin", source, "-o", tmp_path / "sites")
    heapdex("record", "-o", profile, "--", tmp_path / "sites")
    page = show(profile)
    assert page.column(2)[0] == "sites.c:2502" and len(page.column(2)) == 1000
    page.sort_by("Allocations")
    assert page.column(2)[0] == "sites.c:3"
    page.choose("count")
    assert (page.column(2)[0], page.column(3)[0]) == ("sites.c:3", "2.0%")
    page.sort_by("Location")
    lines = [int(location.split(":")[1]) for location in page.column(2)]
    assert lines == sorted(lines) and lines[0] == 3


def test_a_recorded_profile_has_its_measures_and_its_heap_over_time(show, tmp_path):
    profile = tmp_path / "phases.hdx"
    record(profile, build(tmp_path / "heap", "heap.c", "-g"), "phases")
    page = show(profile, "--by", "peak")
    assert page.share_of_width("site_spike") == pytest.approx(4 / 7, 0.01)
    totals = report("top", profile, "--focus", "site_[lb]")["totals"]
    for key in "peak_bytes", "leaked_bytes", "temporary_count":
        page.choose(key)
        assert page.search("site_leak") + page.search("site_brief") == totals[key] > 0
    assert re.fullmatch(r"7 MB after \S+ m?s: the peak", page.find("#moment").text)
    assert page.each("#bands b", "it.textContent") == ["0 B", "4 MB", "3 MB", "400 B"]
    chart = page.find("#chart")
    ActionChains(page.driver).move_to_element_with_offset(
        chart, -0.4 * chart.rect["width"], 0).perform()
    assert page.each("#bands b", "it.textContent")[0] == "5 MB"


def test_namesakes_have_boxes_of_their_own(show, tmp_path):
    for name, lead in ("first", ""), ("second", "\n"):
        (tmp_path / f"{name}.c").write_text(
            f"#include <stdlib.h>\n{lead}int main(void) {{ return !malloc(99999); }}")
        run("gcc", "-g", tmp_path / f"{name}.c", "-o", tmp_path / name)
    record(tmp_path / "both.hdx", "sh", "-c", "./first; ./second", cwd=tmp_path)
    page = show(tmp_path / "both.hdx")
    assert sorted(label.split()[-1] for label in page.each(
        '.box[aria-label^="main, "]', "it.ariaLabel")) == ["first.c:2", "second.c:3"]


def test_a_comparison_is_coloured_by_growth_per_run(browser, tmp_path):
    source = tmp_path / "a.c"
    source.write_text("#include <stdlib.h>\n" + "".join(
        f"void {name}(int size) {{ if (size) free(malloc(size)); }}\n"
        for name in ("grows", "shrinks", "stays", "appears", "vanishes")) +
        "int main(int old, char **words) { old--; grows(old ? 1000 : 9000);"
        "shrinks(old ? 5000 : 2000); stays(7000); appears(old ? 0 : 4000); vanishes(old * 1500); }")
    run("gcc", "-g", "-fno-builtin", source, "-o", tmp_path / "a")
    before, after = tmp_path / "before.hdx", tmp_path / "after.hdx"
    record(before, tmp_path / "a", "old")
    record(after, tmp_path / "a")
    heapdex("merge", before, before, before, "-o", before)
    heapdex("diff", before, after, "-o", tmp_path / "diff.html", "--max-growth", 1, status=1)
    browser.get((tmp_path / "diff.html").as_uri())
    page = Page(browser)
    assert {"grows", "appears", "main"} <= set(page.names(".box.grew"))
    assert sorted(page.names(".box.shrank")) == ["shrinks", "vanishes"]
    assert page.names(".box.same") == ["stays"]
    assert page.share_of_width("grows") == pytest.approx(10000 / 36500, 0.01)
    assert list(zip(page.column(1), page.column(3))) == [
        ("grows", "+8 kB"), ("appears", "+4 kB"), ("shrinks", "\u22123 kB"),
        ("vanishes", "\u22121.5 kB"), ("stays", "none")]
    for by, key in ("bytes", "bytes"), ("count", "count"), ("temporary", "temporary_count"):
        page.choose(key)
        for text in "s", "vanishes", "a.c:2":
            expected = report("diff", before, after, "--by", by, "--focus", text)["delta"]
            assert page.search(text) == expected
    assert browser.get_log("browser") == []
