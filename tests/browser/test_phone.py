from playwright.sync_api import expect

from featsel_core.lessons.course import LESSONS

# The pairs of a chart's texts whose boxes overlap. Rotated labels are skipped: their boxes overlap where they do not.
FIND_OVERLAPS_JS = """() => {
    const boxes = [...document.querySelectorAll(".js-plotly-plot text")]
        .filter(text => text.textContent.trim() && !/rotate\\((?!0)/.test(text.getAttribute("transform")))
        .map(text => [text.textContent, text.getBoundingClientRect()]);
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 5;
    return boxes.flatMap(([text, box], index) =>
        boxes.slice(index + 1).filter(([, other]) => overlap(box, other)).map(([other]) => [text, other]));
}"""


def test_lessons_are_legible_at_390_pixels(driver):
    driver.page.set_viewport_size({"width": 390, "height": 844})
    driver.open_page("learn")
    expect(driver.page.get_by_role("heading", name="featsel")).not_to_be_in_viewport()
    overlaps = {}
    for number, lesson in enumerate(LESSONS.values(), 1):
        if number > 1:
            driver.click_text(f"{number} · {lesson.title}")
        overlaps[lesson.name] = driver.page.evaluate(FIND_OVERLAPS_JS)
        assert driver.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") <= 390, lesson.name
    assert overlaps == {name: [] for name in LESSONS}
