from benchmarks.false_positives import generate_planted_table


def test_added_derived_feature_is_selected_by_separation(driver, tmp_path):
    path = tmp_path / "product.csv"
    generate_planted_table("*", 0, n_noise=3).rename(columns={"a": "<b>a</b>"}).to_csv(path, index=False)
    driver.open_page("derived")
    driver.upload_file(path, "y")
    assert driver.answer.startswith("“<b>a</b> × b” beats both")
    driver.click_text("Add to the study")

    driver.navigate_to("Separation")
    assert driver.answer.startswith("1 of 6 columns")
    assert "looking at the target" in driver.text
    driver.select_option("Scale", "Standard deviations")
    assert driver.page.get_by_role("slider", name="Threshold").input_value() == "0.4"
    bars = driver.charts[0]
    driver.move_slider("Threshold", "End")
    assert driver.answer.startswith("No column is selected")
    assert driver.charts[0] != bars
    driver.click_text("One column")
    assert "differ in position" in driver.text
