"""The HTML report, in headless Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from predraw.api.report import compare_statistics
from tests.report.runs import EXAMPLE, HOSTILE_NAMES, pair, run

_QUIET = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
_QUIET += ["--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,900"]


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver, "these tests need Debian's chromium and chromium-driver"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in _QUIET + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture
def show(browser, tmp_path):
    def load(before, after):
        path = tmp_path / "report.html"
        path.write_text(compare_statistics(before, after, format="html").text, "utf-8")
        browser.get(path.as_uri())

    yield load
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.textContent)",
        selector,
    )


def shaders(browser):
    return " ".join(texts(browser, ".shaders .name"))


def click(browser, selector):
    browser.find_element(By.CSS_SELECTOR, selector).click()


def test_sorting(browser, show):
    show(*pair({"Instructions": EXAMPLE, "Scratch": ([0, 0, 8, 8, 0, 0], [0, 4, 0, 800, 0, 0])}))
    assert shaders(browser) == "s3 s4 s0 s2 s1 s5"
    click(browser, ".shaders th:nth-child(2)")
    assert shaders(browser) == "s4 s0 s2 s1 s5 s3"
    click(browser, ".shaders th:nth-child(2)")
    assert shaders(browser) == "s3 s5 s1 s0 s2 s4"
    Select(browser.find_element(By.ID, "order")).select_by_value("value")
    assert shaders(browser) == "s1 s0 s3 s2 s4 s5"
    Select(browser.find_element(By.ID, "order")).select_by_value("change")
    click(browser, ".shaders th:nth-child(3)")
    assert shaders(browser) == "s2 s5 s0 s4 s3 s1"
    click(browser, ".shaders th:nth-child(1)")
    assert shaders(browser) == "s0 s1 s2 s3 s4 s5"
    click(browser, ".totals th:nth-child(2)")
    assert texts(browser, ".totals td:nth-child(2)") == ["16", "500"]


def test_filtering_and_finding_a_point(browser, show):
    show(*pair({"Instructions": EXAMPLE}))
    click(browser, "#only-changed")
    assert shaders(browser) == "s3 s4 s0 s2 s1"
    browser.find_element(By.ID, "filter").send_keys("S1")
    assert (shaders(browser), texts(browser, "#shown")) == ("s1", ["1 of 6 shown"])
    click(browser, ".hurt circle")
    assert shaders(browser) == "s3"


def test_each_statistic_has_a_plot_with_rises_above_the_diagonal(browser, show):
    show(*pair({"Instructions": ([10, 1000], [20, 500]), "GPRs": ([8, 8], [8, 8]), "Hash": ([1, 2], [3, 4])}))
    click(browser, "summary")
    assert texts(browser, "figcaption") == ["Instructions", "GPRs"]
    frame, hurt, helped = (
        browser.find_element(By.CSS_SELECTOR, selector).rect
        for selector in (".frame", ".hurt circle", ".helped circle")
    )

    def place(point):
        x, y = (point[start] + point[size] / 2 - frame[start] for start, size in (("x", "width"), ("y", "height")))
        return x / frame["width"], 1 - y / frame["height"]

    assert 0 < place(hurt)[0] < place(hurt)[1] < place(helped)[1] < place(helped)[0] < 1


def test_hostile_names_stay_text(browser, show):
    first = HOSTILE_NAMES[0]
    values = {name: dict.fromkeys(HOSTILE_NAMES, 2) for name in [*HOSTILE_NAMES, "broken"]}
    fewer = {name: dict.fromkeys(HOSTILE_NAMES, 1) for name in HOSTILE_NAMES}
    setting = {"target": "</title>" + first, "driver": first}
    show(run(values, **setting), run(fewer, {"broken": first}, **setting))
    assert browser.title == f"Shader statistics for </title>{first}"
    assert sorted(texts(browser, ".shaders .name")) == sorted(HOSTILE_NAMES)
    assert sorted(texts(browser, ".shaders th")[1:]) == sorted(texts(browser, "figcaption")) == sorted(HOSTILE_NAMES)
    assert texts(browser, ".regressions .prose") == [f"stopped compiling: {first}"]
    assert [len(browser.find_elements(By.TAG_NAME, tag)) for tag in ("script", "h1", "img")] == [1, 1, 0]
