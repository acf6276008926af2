"""Reloads, other tables, other browsers, a stopped run, and a selection that moves between pages."""

import numpy as np
import pandas as pd

from featsel_core.io.samples import SAMPLES
from pages.shared.tab_identity import COOKIE_NAME, create_tab_id
from tests.browser.driver import DashboardDriver


def read_threshold(driver):
    return driver.find_widget("stSlider", "Threshold").get_by_test_id("stSliderThumbValue").inner_text()


def test_work_survives_reload_and_other_tables_until_closed(driver, browser, tmp_path):
    frame = SAMPLES["generated"].load()
    frame.to_csv(tmp_path / "mine.csv", index=False)
    driver.open_page("separation").upload_file(tmp_path / "mine.csv", "y")
    driver.move_slider("Threshold", "ArrowRight")
    driver.select_option("Scale", "Standard deviations")
    assert read_threshold(driver) == "0.41"
    driver.click_text("Table")
    expected_answer = driver.answer

    driver.reload_page()
    assert (driver.answer, read_threshold(driver)) == (expected_answer, "0.41")
    assert driver.page.get_by_role("tab", selected=True).inner_text() == "Table"

    other_driver = DashboardDriver(browser, driver.server_url)
    other_driver.open_page(driver.page.url.removeprefix(f"{driver.server_url}/"))
    assert SAMPLES["wine"].description in other_driver.sidebar_text
    assert not any(text in other_driver.sidebar_text + other_driver.text for text in ("mine.csv", "expired"))
    other_driver.context.close()

    driver.select_option("Or try a sample", SAMPLES["election"].title)
    driver.click_sidebar_button("Back to “mine.csv”")
    assert driver.answer == expected_answer

    driver.click_text("Use this selection")
    assert "/selection?tab=" in driver.page.url
    assert "This is your selection" in driver.text
    frame.drop(columns="true_2").to_csv(tmp_path / "corrected.csv", index=False)
    driver.upload_file(tmp_path / "corrected.csv")
    assert "Not in this table: “true_2”" in driver.text
    driver.navigate_to("Export")
    assert driver.answer.startswith("Hand on your")
    assert "“true_1”" in driver.answer

    driver.click_sidebar_button("Close table")
    assert not any(text in driver.sidebar_text for text in (".csv", "Close table"))
    assert "“hue”" in driver.answer


def test_expired_tab_gets_notice(driver):
    driver.open_page()
    (cookie,) = [cookie for cookie in driver.context.cookies() if cookie["name"] == COOKIE_NAME]
    assert cookie["httpOnly"]
    driver.open_page(f"?tab={create_tab_id(cookie['value'])}")
    assert "have expired. They are kept for 8 hours" in driver.text
    driver.click_text("Dismiss")
    assert "expired" not in driver.text


def test_stopped_run_hides_progress_and_resumes(driver, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 40))).add_prefix("x").round(3)
    frame.assign(y=(frame["x0"] + frame["x1"] * frame["x2"] > 0).map({True: "yes", False: "no"})).to_csv(
        tmp_path / "slow.csv", index=False
    )
    driver.open_page("export").upload_file(tmp_path / "slow.csv", "y")
    progress_bar, resume_button = driver.page.get_by_test_id("stProgress"), driver.page.get_by_text("Resume")
    with driver.expect_rerun():
        driver.page.get_by_role("button", name="Prepare the report").click()
        progress_bar.wait_for()
        assert not resume_button.is_visible()
        driver.page.get_by_role("button", name="Stop", exact=True).click()
    assert not progress_bar.is_visible()
    with driver.expect_rerun():
        resume_button.click()
    assert "Download the report" in driver.text
    assert not resume_button.is_visible()
