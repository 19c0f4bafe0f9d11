"""Whole journeys through the page."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.support.ui import Select, WebDriverWait

from tests import reference

from .test_report import Page, table
from .test_web import LAB, running_server

NAME = "=<img src=x></script><b>$\\x$"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# The first analysis may have to compile.
PATIENCE = 180_000


def program(name):
    if not (found := shutil.which(name)):
        (
            pytest.fail
            if "FASTROC_REQUIRE_BROWSER" in os.environ and name == "chromium"
            else pytest.skip
        )(f"{name} is not on PATH")
    return found


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server")) as (_, url):
        yield url


@pytest.fixture
def page(url):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE)
        page, requests, errors = browser.new_context().new_page(), [], []
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        yield page
        assert not errors
        assert all(
            each.startswith((url, "data:", "file:")) and not each.endswith("/x")
            for each in requests
        )


def open_file(page, path):
    page.get_by_label("Data file").set_input_files(path)
    page.get_by_role("button", name="Upload").click()
    page.wait_for_url("**/data/*")


def choose(page, label, value):
    field = page.get_by_label(label).first
    if value is True:
        field.check()
    elif field.evaluate("field => field.tagName") == "SELECT":
        field.select_option(value)
    else:
        field.fill(value)
        field.blur()
    expect(page.locator("#choices")).not_to_have_attribute("aria-busy", "true")


def shown(page):
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    return Page(page.inner_html("#results"))


def run(page, analysis):
    choose(page, "What to run", analysis)
    with page.expect_navigation(url="**run=1*"):
        page.get_by_role("button", name="Run").click()
    return shown(page)


def download(page, link):
    with page.expect_download() as saving:
        page.get_by_role("link", name=link).first.click()
    return Path(saving.value.path()).read_text("utf-8")


def cells(page):
    return page.locator(".chart td").all_text_contents()


def test_from_upload_to_report(page, tmp_path):
    noise = np.random.default_rng(0).random(size=(3000, 8)).round(3)
    columns = {"state": ["well"] * 4 + ["ill"] * 3 + ["il"], NAME: [1, 2, 3, 5, 4, 6, 7, 8]}
    (tmp_path / "study.csv").write_bytes(table(columns | {f"g{i}": x for i, x in enumerate(noise)}))
    open_file(page, tmp_path / "study.csv")
    expect(page.locator("#preview")).to_contain_text("Marker (3,001)")
    for label, kind in ("“il”", "case"), ("“ill”", "case"), ("“well”", "control"):
        choose(page, label, kind)
    choose(page, "Use only these markers", f"{NAME}\nG2999, g3000")
    expect(page.locator("#preview")).to_contain_text("Not found among the markers: 'g3000'")
    assert run(page, "screen").row(NAME)[0] == "0.938"
    assert f"'{NAME},0.9375," in download(page, "CSV")
    expect(page.locator(".annotation-text").first).to_have_text(NAME)

    choose(page, "What to run", "compare")
    expect(page.locator("#results")).to_contain_text("The choices have changed")
    choose(page, "Standard to compare", NAME)
    choose(page, "Non-inferiority margin", "0.05")
    assert f"non-inferior to the standard, “{NAME}”" in run(page, "compare").text

    run(page, "report")
    (tmp_path / "report.html").write_text(download(page, "Download the report"), "utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    slider = page.get_by_role("slider")
    assert cells(page)[:6] == ["3", "0", "3", "1", "4", "5"]
    slider.press("ArrowRight")
    assert cells(page)[:6] == ["3", "1", "4", "1", "3", "4"]
    expect(page.locator("output")).to_have_text("≥ 5")
    chart = page.locator("[data-kind=curves]")
    chart.locator(".plot").evaluate(
        "plot => Plotly.Fx.hover(plot, [{curveNumber: 0, pointNumber: 3}])"
    )
    expect(chart.locator(".hovertext")).to_contain_text(f"{NAME}Positive: ≥ 6Sensitivity 0.750")
    chart.get_by_label("g2999 (AUC").uncheck()
    expect(chart.locator(".js-line")).to_have_count(1)


def test_back_forward_reload_and_a_second_tab_agree(page):
    page.get_by_role("button", name="Load the example").click()
    choose(page, "Use only these markers", "mean_area, mean_texture")
    first = run(page, "bootstrap").rows
    choose(page, "Use only these markers", "mean_radius")
    choose(page, "What to run", "cutoff")
    page.reload()
    expect(page.get_by_label("Use only these markers")).to_have_value("mean_radius")
    second = run(page, "cutoff").rows
    page.go_back()
    expect(page.get_by_label("What to run")).to_have_value("bootstrap")
    assert shown(page).rows == first
    page.go_forward()
    expect(page.get_by_label("What to run")).to_have_value("cutoff")
    assert shown(page).rows == second != first
    (other := page.context.new_page()).goto(page.url)
    assert shown(other).rows == second
    page.get_by_role("link", name="Open data").click()
    page.get_by_role("button", name="Remove wdbc.csv").click()
    other.reload()
    expect(other.get_by_role("alert")).to_contain_text("was removed")


def test_a_long_table_is_put_right_in_the_page(page):
    page.set_viewport_size({"width": 768, "height": 1024})
    open_file(page, LAB / "02_npx.csv")
    page.get_by_text("How the file is read").click()
    for label, value in (
        ("Layout", "long"),
        ("Column of samples", "SampleID"),
        ("Column of markers", "Assay"),
        ("Column of values", "NPX"),
        ("Outcome column", "group"),
        ("“case”", "case"),
    ):
        choose(page, label, value)
    assert run(page, "screen").row("CRP")[0] == "0.868"
    assert page.evaluate("document.documentElement.scrollWidth") <= 768


def test_follow_up_offers_what_applies(page):
    open_file(page, reference.FOLDER / "data" / "follow_up.csv")
    for label, value in (
        ("Outcome column", "event"),
        ("Follow-up", True),
        ("Column of follow-up", "time"),
        ("“1”", "case"),
    ):
        choose(page, label, value)
    assert page.locator("[name=analysis] [value=cutoff]").evaluate("option => option.disabled")
    assert run(page, "screen").row("a")[0] == "0.697"
    choose(page, "Horizon", "2")
    assert "“a” had an AUC of 0.764" in run(page, "curves").text


def test_a_long_run_can_be_cancelled_by_keyboard(page):
    page.get_by_role("button", name="Load the example").click()
    choose(page, "What to run", "panel")
    page.get_by_label("Permutations").fill("100000")
    page.keyboard.press("Enter")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Cancel").press("Enter")
    expect(page.locator("#results")).to_have_text("Cancelled.")
    assert "run=" not in page.url


def test_back_and_reload_in_firefox(url):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as browser:
        wait = WebDriverWait(
            browser, PATIENCE / 1000, ignored_exceptions=[StaleElementReferenceException]
        )

        def find(selector):
            return wait.until(lambda _: browser.find_element("css selector", selector))

        def state(analysis):
            script = "return document.querySelector('[name=analysis]')?.value == arguments[0]"
            script += " && document.querySelector('#results .lead')?.textContent"
            return wait.until(lambda _: browser.execute_script(script, analysis))

        browser.get(url)
        find("[action='/example'] button").click()
        leads = {}
        for analysis in "bootstrap", "best":
            Select(find("[name=analysis]")).select_by_value(analysis)
            find("#run").click()
            leads[analysis] = state(analysis)
        for step, analysis in (
            (browser.back, "bootstrap"),
            (browser.refresh, "bootstrap"),
            (browser.forward, "best"),
        ):
            step()
            assert state(analysis) == leads[analysis]
