from urllib.parse import parse_qsl, urlsplit

from featsel_core.lessons.course import LESSONS, run_lesson


def get_query(driver):
    return dict(parse_qsl(urlsplit(driver.page.url).query))


def test_every_lesson_fits_viewport(driver):
    driver.open_page("learn?lesson=wasserstein&shift=oops&seed=-3")
    for number, lesson in enumerate(LESSONS.values(), 1):
        driver.click_text(f"{number} · {lesson.title}")
        result = run_lesson({"lesson": lesson.name})
        assert driver.answer == result.takeaway
        assert len(driver.charts) == 1
        assert driver.page.get_by_test_id("stAlertContentError").count() == 0
        last_line = driver.page.get_by_text(result.detail).bounding_box()
        assert last_line["y"] + last_line["height"] <= 768


def test_url_restores_lesson_state(driver):
    driver.open_page("learn?lesson=k-best")
    driver.move_slider("k", "ArrowRight", "ArrowRight")
    driver.click_text("Draw a new sample")
    query, content = get_query(driver), (driver.answer, driver.charts)
    assert query["k"] == "5"
    assert query["seed"] != "1"

    driver.navigate_to("Data")
    driver.navigate_to("Learn")
    assert (get_query(driver), (driver.answer, driver.charts)) == (query, content)

    driver.open_page(f"learn?{urlsplit(driver.page.url).query}")
    assert (driver.answer, driver.charts) == content
