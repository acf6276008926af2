import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

RECORD_STEP_LABELS = r"""() => {
    window.stepLabels = new Set();
    const recordLabels = () =>
        document.body.innerText.match(/Step \d+:|would be/g)?.forEach(label => stepLabels.add(label));
    new MutationObserver(recordLabels).observe(document.body, {subtree: true, childList: true, characterData: true});
}"""


def test_levels_change_selection_and_persist_across_navigation(driver, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 40))).add_prefix("x")
    frame.assign(y=frame @ np.linspace(0, 0.3, 40) + rng.normal(size=300)).to_csv(tmp_path / "slopes.csv", index=False)
    driver.open_page("stepwise").upload_file(tmp_path / "slopes.csv", "y")
    answers = [driver.answer]
    driver.move_slider("Level to remove", "Home")
    answers.append(driver.answer)
    assert "Raise “Level to remove”" in driver.text
    driver.move_slider("Level to remove", "End")
    driver.move_slider("Level to enter", "End")
    answers.append(driver.answer)
    assert len(set(answers)) == 3

    driver.navigate_to("Data")
    driver.navigate_to("Stepwise")
    assert driver.answer == answers[-1]


def test_playback_advances_in_order_and_stops_at_last_step(driver):
    driver.open_page("stepwise").click_text("Step inspector")
    driver.move_slider("Step", "End", "ArrowLeft", "ArrowLeft")
    driver.page.evaluate(RECORD_STEP_LABELS)
    driver.click_text("Play")
    expect(driver.page.get_by_text("The next to enter would be")).to_be_visible(timeout=60_000)
    expect(driver.page.get_by_role("button", name="Play")).to_be_visible(timeout=60_000)
    assert driver.page.evaluate("[...window.stepLabels]") == ["Step 6:", "Step 7:", "would be"]


def test_best_subset_is_drawn_beside_stepwise_and_hands_on_its_selection(driver):
    driver.open_page("stepwise").select_option("Direction", "Best subset")
    assert "Best subset by BIC" in driver.answer
    assert all(name in driver.charts[0] for name in ("Best of each size", "Stepwise selection"))
    driver.click_text("Use this selection")
    expect(driver.page).to_have_url(re.compile("/selection"))
