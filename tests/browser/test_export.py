import runpy

import pandas as pd
from playwright.sync_api import expect

import featsel_core as fs
from tests.export.special_characters import NAMES, TARGET, create_special_frame


def download_file(driver, label, output_directory):
    with driver.page.expect_download() as download_info:
        driver.page.get_by_role("button", name=label).click()
    download_info.value.save_as(path := output_directory / download_info.value.suggested_filename)
    return path


def test_downloads_match_pages_and_settings_restore(driver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fs.load_sample("generated").to_csv("may.csv", index=False)
    driver.open_page("stepwise").upload_file(tmp_path / "may.csv", "y")
    default_answer = driver.answer
    driver.navigate_to("Export")
    assert "alpha_enter" not in download_file(driver, "Download the script", tmp_path).read_text("utf-8")

    driver.navigate_to("Stepwise")
    driver.move_slider("Level to remove", "End")
    driver.move_slider("Level to enter", "End")
    page_answer = driver.answer
    assert page_answer != default_answer
    driver.navigate_to("Export")
    namespace = runpy.run_path(str(download_file(driver, "Download the script", tmp_path)))
    assert namespace["path"].summary == page_answer
    assert all(f"“{name}”" in driver.answer for name in namespace["kept"])
    assert page_answer in download_file(driver, "Download the report", tmp_path).read_text("utf-8")
    pd.testing.assert_frame_equal(pd.read_csv(download_file(driver, "Download as CSV", tmp_path)), namespace["reduced"])
    pd.testing.assert_frame_equal(
        pd.read_parquet(download_file(driver, "Download as Parquet", tmp_path)), namespace["reduced"]
    )
    saved = download_file(driver, "Download the settings", tmp_path)

    driver.open_page("export").upload_file(tmp_path / "may.csv")
    (broken := tmp_path / "broken.json").write_text("{")
    for file, message in ((broken, "not valid JSON"), (saved, "Every setting was restored")):
        driver.page.get_by_test_id("stMain").locator("input[type=file]").set_input_files(file)
        expect(driver.page.get_by_text(message)).to_be_visible(timeout=60_000)
    driver.page.get_by_role("button", name="Download as CSV").wait_for()
    driver.navigate_to("Stepwise")
    assert driver.answer == page_answer


def test_report_renders_charts_offline(browser, tmp_path):
    report = tmp_path / "report.html"
    report.write_text(fs.report_html(fs.Analysis(fs.prepare(create_special_frame(), TARGET))), "utf-8")
    with browser.new_context(offline=True) as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(report.as_uri())

        charts = page.locator(".chart")
        assert charts.count() >= 10
        expect(charts.filter(has=page.locator(".main-svg :is(.trace, .hm)"))).to_have_count(
            charts.count(), timeout=60_000
        )
        assert {"=1+1", "<r><t>x</t></r>", "평균 °C"} <= set(page.locator(".ytick").all_text_contents())
        assert all(name in page.locator("body").text_content() for name in NAMES)
        assert page.evaluate("window.ran") is None
        assert page.evaluate("[...document.querySelectorAll('.table')].every(t => t.scrollWidth <= t.clientWidth)")
        assert (requests, errors) == ([report.as_uri()], [])
        policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
        assert policy.startswith("default-src 'none'; script-src 'sha256-")
