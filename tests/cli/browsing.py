"""What the tests of the page share: headless Chromium, and a page in it."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from toolbox import heapdex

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

    def drawn(self):
        """Of each box: its names from the root, its share of the width, its label and its style."""
        boxes = self.each(".box",
                          "[Number(it.ariaLevel), it.style.width, it.ariaLabel, it.className]")
        path = []
        for level, width, label, style in boxes:
            name, facts = label.rsplit(", ", 1)
            path[level - 1:] = [name]
            yield tuple(path[1:]), float(width.rstrip("%")) / 100, facts, style.split()

    def names(self, selector=".box"):
        return [label.rsplit(", ", 1)[0] for label in self.each(selector, "it.ariaLabel")]

    def column(self, number):
        return self.each(f"tbody td:nth-child({number})", "it.textContent")

    def share_of_width(self, name):
        return self.box(name).rect["width"] / self.box("all").rect["width"]

    def search(self, text):
        """The amount that the page finds, or None."""
        self.find("#search").send_keys(Keys.CONTROL, "a")
        self.find("#search").send_keys(text)
        return self.amount()

    def amount(self):
        text = self.find("#matches").get_attribute("data-amount")
        return int(text) if text else None

    def row(self, text):
        return self.driver.find_element(By.XPATH, f"//tbody/tr[td[.='{text}']]")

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
    def export_and_open(*arguments, command="export", **options):
        heapdex(command, *arguments, "-o", tmp_path / "page.html", **options)
        browser.get((tmp_path / "page.html").as_uri())
        return Page(browser)

    yield export_and_open
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
