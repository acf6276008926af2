import numpy as np
import pandas as pd

LEAK_COLUMN = "![x](/leak.png) <b>total</b>"


def test_compare_page_excludes_leak_and_retains_user_selection(driver, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(150, 3)), columns=["size", "2024", "noise"])
    frame["y"] = 2 * frame["size"] - frame["2024"] + rng.normal(size=150)
    frame.assign(**{LEAK_COLUMN: frame["y"] * 3}).to_csv(tmp_path / "table.csv", index=False)
    driver.open_page("compare").upload_file(tmp_path / "table.csv", "y")
    assert f"Likely leak: “{LEAK_COLUMN}”" in driver.text

    driver.click_text("Exclude it")
    assert driver.answer.startswith("Keep 2 of 3 variables (“size” and “2024”)")
    chart_box = driver.page.get_by_test_id("stPlotlyChart").first.bounding_box()
    assert chart_box["y"] + chart_box["height"] <= 768
    driver.click_text("Stability")
    assert "Every recommended variable is chosen" in driver.text
    driver.click_text("Shuffled target")
    assert "With the target shuffled" in driver.text

    driver.select_option("Your own selection", "noise", "stMultiSelect")
    driver.navigate_to("Stepwise")
    driver.navigate_to("Compare")
    assert "Your 1 variable: cross-validated R²" in driver.text
    assert '"Yours"' in driver.charts[0]
