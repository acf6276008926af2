from tests.methods.k_best.reference import generate_table


def test_k_best_settings_update_charts_and_persist_across_pages(driver, tmp_path):
    link = "![i](http://127.0.0.1:9/i.png)"
    generate_table().rename(columns={"x1": link}).to_csv(tmp_path / "generated.csv", index=False)
    driver.open_page("k-best").upload_file(tmp_path / "generated.csv", "y")
    assert "“y”" in driver.answer and link in driver.text
    snapshots = [driver.charts]
    for label in ("Range of k", "Degree", "Ridge alpha"):
        driver.move_slider(label, "ArrowRight")
        snapshots.append(driver.charts)
    driver.click_text("Standardise")
    snapshots.append(driver.charts)
    assert len({bars for bars, _ in snapshots}) == len({lines for _, lines in snapshots}) == 5
    driver.navigate_to("Data")
    driver.navigate_to("K-best")
    assert driver.charts == snapshots[-1]

    driver.move_slider("Variables at k", "End")
    driver.move_slider("Ridge alpha", "End")
    assert "Selected (6)" in driver.text
    driver.move_slider("Range of k", "ArrowLeft", thumb=1)
    slider = driver.find_widget("stSlider", "Variables at k")
    assert "Selected (5)" in driver.text and slider.get_by_test_id("stSliderThumbValue").inner_text() == "5"
