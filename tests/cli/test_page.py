"""The HTML export, in headless Chromium."""

import os
import re
import shutil

import pytest
from reporting import (ANY_LIFETIME, SHOP_BYTES, SHOWN_FILE, SHOWN_NAMES, hostile_profile, merged,
                       report)
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from toolbox import heapdex, workload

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


def test_eight_runs_of_the_workload_stay_small_and_say_what_was_merged(show, tmp_path):
    binary, raws = workload(8)
    heapdex("merge", *raws, "--binary", binary, "-o", tmp_path / "workload.hdx")
    page = show(tmp_path / "workload.hdx")
    assert (tmp_path / "page.html").stat().st_size < 5_000_000
    stacks = report("info", tmp_path / "workload.hdx")["stacks"]
    assert re.search(rf"merged into their callers: [\d,]+ of {stacks:,} stacks",
                     page.find("#merged").text)
    page.box("toml::parse<>").click()
    assert page.share_of_width("toml::parse<>") == 1
