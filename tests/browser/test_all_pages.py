"""Tests that span all pages. The `driver` fixture fails on an exception, a console error or an external request."""

import numpy as np
import pandas as pd
import pytest

from featsel_core.io.samples import SAMPLES
from pages.shared.navigation import TITLES

PAGES_WITH_CHARTS = {"K-best", "Stepwise", "Separation", "Derived", "Compare"}
MARKUP_NAMES = ["![i](/missing/i.png)", "**bold** :red[x]", "<b>tag</b>", "cost $ to $", ":smile: a_b_", "2024"]


def is_in_viewport(driver, element):
    box = element.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= driver.page.viewport_size["height"]


def visit_pages(driver):
    """Check each page that depends on the table, starting from the open Data page, and yield its title."""
    for title in TITLES:
        if title == "Learn":
            continue
        if title != "Data":
            driver.navigate_to(title)
        assert driver.page.get_by_test_id("stAlertContentError").all_inner_texts() == [], title
        assert driver.answer, title
        assert is_in_viewport(driver, driver.page.locator(".st-key-answer")), title
        if title in PAGES_WITH_CHARTS:
            assert is_in_viewport(driver, driver.page.get_by_test_id("stPlotlyChart").first), title
        yield title


@pytest.mark.parametrize("name", SAMPLES)
def test_every_page_renders_answer_for_sample(driver, name):
    sample = SAMPLES[name]
    driver.open_page()
    if name != "wine":
        driver.select_option("Or try a sample", sample.title)
    answers = dict.fromkeys(visit_pages(driver), driver.answer)
    assert f"“{sample.target}" in answers["Stepwise"]


def test_markup_in_column_names_is_literal_on_every_page(driver, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, len(MARKUP_NAMES))), columns=MARKUP_NAMES)
    frame.assign(y=frame.sum(axis=1)).add(rng.normal(size=(400, 7)) / 4).to_csv(tmp_path / "odd.csv", index=False)
    driver.open_page().upload_file(tmp_path / "odd.csv", "y")
    for title in visit_pages(driver):
        main = driver.page.get_by_test_id("stMain")
        assert main.locator("[data-testid=stMarkdownContainer] :is(img, a, .katex)").count() == 0, title
        if title in ("K-best", "Stepwise", "Compare", "Export"):
            assert [name for name in MARKUP_NAMES if name not in driver.text] == [], title
        if title == "Separation":
            assert set(MARKUP_NAMES[1:]) <= set(main.locator(".ytick").all_text_contents())


def test_unrelated_upload_has_no_target_or_results(driver, tmp_path):
    SAMPLES["generated"].load().to_csv(tmp_path / "other.csv", index=False)
    driver.open_page("stepwise").upload_file(tmp_path / "other.csv")
    assert "Choose a target" in driver.text
    assert "Resume" not in driver.text
    assert driver.charts == []


def test_long_column_names_fit_viewport_and_stay_distinct(driver, tmp_path):
    rng = np.random.default_rng(0)
    names = [
        f"Average quarterly household spending on category {index} (adjusted for inflation, EUR)" for index in range(32)
    ]
    frame = pd.DataFrame(rng.normal(size=(300, len(names))), columns=names)
    frame.assign(y=frame.iloc[:, :12].sum(axis=1) + rng.normal(size=300)).to_csv(tmp_path / "long.csv", index=False)
    driver.open_page().upload_file(tmp_path / "long.csv", "y")
    for title in visit_pages(driver):
        if title in ("Stepwise", "Separation", "Derived"):
            ticks = driver.page.get_by_test_id("stPlotlyChart").first.locator(".xtick, .ytick").all_text_contents()
            labels = [tick for tick in ticks if "Average" in tick]
            assert len(set(labels)) == len(labels) >= 10, title


def test_controls_keep_position_when_answer_shrinks(driver):
    driver.open_page("stepwise")
    slider, answer = driver.find_widget("stSlider", "Level to enter"), driver.page.locator(".st-key-answer")
    initial_box, initial_height = slider.bounding_box(), answer.bounding_box()["height"]
    driver.select_option("Or try a sample", SAMPLES["generated"].title)
    assert answer.bounding_box()["height"] < initial_height
    assert slider.bounding_box() == initial_box


def test_learn_page_hides_uploader_and_keeps_table(driver, tmp_path):
    SAMPLES["wine"].load().to_csv(tmp_path / "mine.csv", index=False)
    driver.open_page().upload_file(tmp_path / "mine.csv", "hue")
    uploader = driver.find_widget("stFileUploader", "Upload a table")
    driver.navigate_to("Learn")
    assert not uploader.is_visible()
    driver.navigate_to("Stepwise")
    assert "Open: mine.csv" in driver.sidebar_text
    with driver.page.expect_download() as download:
        driver.page.get_by_text("Download as CSV").click()
    assert download.value.suggested_filename == "mine-steps.csv"
    assert {"Step", "Variable", "p-value", "Adjusted R²"} <= set(pd.read_csv(download.value.path()).columns)
