import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from .test_report import Page, table
from .test_web import running_server

NAME = "=<img src=x></script>$\\x$"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# The first analysis may have to compile.
PATIENCE = 180_000


@pytest.fixture
def page():
    chromium = shutil.which("chromium")
    if not chromium:
        give_up = pytest.fail if "FASTROC_REQUIRE_BROWSER" in os.environ else pytest.skip
        give_up("chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        page.set_default_timeout(PATIENCE)
        yield page


def run(page, analysis):
    page.get_by_label("What to run").select_option(analysis)
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false", timeout=PATIENCE)
    return Page(page.inner_html("#results"))


def download(page, link):
    with page.expect_download() as saving:
        page.get_by_role("link", name=link).first.click()
    return Path(saving.value.path()).read_text("utf-8")


def test_from_upload_to_download(page, tmp_path):
    noise = np.random.default_rng(0).integers(100, size=(3000, 8))
    columns = {"state": ["well"] * 4 + ["ill"] * 4, NAME: [1, 2, 3, 5, 4, 6, 7, 8]}
    (tmp_path / "study.csv").write_bytes(table(columns | {f"g{i}": x for i, x in enumerate(noise)}))
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    with running_server(tmp_path) as (_, url):
        page.goto(url)
        page.get_by_label("Data file").set_input_files(tmp_path / "study.csv")
        page.get_by_role("button", name="Upload").click()
        page.get_by_label("Class that is a case").select_option("ill")
        expect(page.locator("#chosen")).to_contain_text("3001 of 3001 chosen")
        assert run(page, "screen").rows[1] == ["4", "4", "0", "3,001", "0", "0"]

        page.get_by_label("Filter markers").fill("IMG, g2999")
        page.get_by_role("button", name="Only these").click()
        assert run(page, "screen").row(NAME)[0] == "0.938"
        assert f"'{NAME},0.9375," in download(page, "CSV")

        page.get_by_label("What to run").select_option("compare")
        expect(page.locator("#results")).to_contain_text("The choices have changed")
        page.get_by_label("Standard to compare").select_option(NAME)
        page.get_by_label("Non-inferiority margin").fill("0.05")
        assert f"non-inferior to the standard, “{NAME}”" in run(page, "compare").text
        page.get_by_role("button", name="Remove these").click()
        expect(page.get_by_role("link", name="CSV")).to_have_count(0)
        page.get_by_role("link", name="Plan a sample size").click()
        page.go_back()
        # Whatever the browser restores, the fields on show are those of the analysis on show.
        is_comparing = page.get_by_label("What to run").input_value() == "compare"
        assert page.get_by_label("Non-inferiority margin").is_visible() == is_comparing
        page.get_by_label("Class that is a case").select_option("ill")
        page.get_by_label("Filter markers").fill("IMG, g2999")
        page.get_by_role("button", name="Only these").click()

        page.get_by_label("What to run").select_option("cutoff")
        page.get_by_label("Prevalence").fill("7")
        assert "“Prevalence” is 7" in run(page, "cutoff").text
        expect(page.get_by_label("Prevalence")).to_have_value("7")
        expect(page.locator("#chosen")).to_have_text("2 of 3001 chosen.")
        page.get_by_label("Prevalence").fill("0.1")
        page.get_by_label("How many markers").fill("1")
        assert run(page, "cutoff").row("Positive") == ["4", "1"]
        assert "<svg" in download(page, "SVG")

        run(page, "report")
        report = Page(download(page, "Download the report"))
        assert (
            f"{NAME} ≥ 4. Predictive values and accuracy are at a prevalence of 0.1" in report.text
        )

    assert not errors
    assert all(request.startswith((url, "data:")) for request in requests)
    assert f"{url}data/x" not in requests
