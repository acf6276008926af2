from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from tests.browser.driver import IS_IDLE_JS

PUBLIC_SHAPES = {
    "AirQualityUCI.csv": (9357, 15),
    "Auto_islr.csv": (397, 9),
    "Credit.csv": (400, 12),
    "Hitters.csv": (322, 21),
    "SeoulBikeData.csv": (8760, 14),
    "Telco-Customer-Churn.csv": (7043, 21),
    "ames_kaggle_train.csv": (1460, 81),
    "creditcard_sample.csv": (5492, 31),
    "hald_cement.csv": (13, 5),
    "kc_house_data.csv": (21613, 21),
    "kr_asos_daejeon_2025_cp949.csv": (365, 13),
    "sas_fitness.csv": (31, 7),
    "surgical_unit.csv": (54, 9),
    "winequality-red.csv": (1599, 12),
}
# Cells that depend on correct detection of the encoding, the decimal mark or the date order.
PUBLIC_CELLS = {
    "AirQualityUCI.csv": ["2004-03-10", "11.9"],
    "SeoulBikeData.csv": ["Temperature(°C)", "2017-12-01"],
    "kr_asos_daejeon_2025_cp949.csv": ["평균기온(°C)", "대전"],
    "kc_house_data.csv": ["2014-10-13"],
    "winequality-red.csv": ["7.4"],
}
CLEAN_EQUIVALENT_FILES = [
    "semicolon_decimal_comma.csv",
    "quoted_thousands.csv",
    "dotted_thousands.csv",
    "currency_and_percent.csv",
    "title_and_footnote.csv",
    "unicode_text.txt",
    "sep_line.csv",
    "aligned_columns.txt",
    "padded_cells.csv",
    "cover_sheet.xlsx",
]
READ_GRID_JS = """() => {
    const rows = [...document.querySelectorAll('[data-testid="stDataFrame"] [role="grid"] tr')];
    const cells = rows.map(row => [...row.children].map(cell => cell.textContent));
    return cells.length > 1 && cells;
}"""


def read_grid(driver):
    """Return the visible header and rows from the grid's accessibility tree."""
    return driver.page.wait_for_function(READ_GRID_JS).json_value()


def wait_for_text(driver, text, selector='[data-testid="stMain"]'):
    predicate = "([within, text]) => document.querySelector(within)?.innerText.includes(text)"
    driver.page.wait_for_function(predicate, arg=[selector, text])


def wait_for_answer(driver, text):
    wait_for_text(driver, text, ".st-key-answer")


def upload_file(driver, path, expected_sidebar_text):
    driver.page.locator("input[type=file]").set_input_files(path)
    wait_for_text(driver, expected_sidebar_text, '[data-testid="stSidebar"]')


def select_option(driver, label, option):
    driver.find_widget("stSelectbox", label).locator("input").click()
    driver.page.get_by_role("option", name=option, exact=True).click()


def click_text(driver, text):
    driver.page.get_by_test_id("stMain").get_by_text(text, exact=True).locator("visible=true").first.click()


def open_file(driver, path, shape):
    """Upload `path`, wait for its preview, and return the preview's cells."""
    previous_grid = driver.page.get_by_test_id("stDataFrame").first.element_handle()
    upload_file(driver, path, f"Open: {path.name}")
    driver.page.wait_for_function("old => !old.isConnected", arg=previous_grid)
    wait_for_answer(driver, f"The table has {shape[0]:,} rows and {shape[1]} columns.")
    return read_grid(driver)


def download_column_summary(driver, name):
    click_text(driver, "Columns")
    with driver.page.expect_download() as download:
        click_text(driver, "Download as CSV")
    return pd.read_csv(download.value.path(), index_col="Column").rename(columns=str.lower).loc[name]


def select_role(driver, row, role):
    table = driver.page.get_by_test_id("stDataFrame")
    option = driver.page.get_by_role("option", name=role, exact=True)
    # Just after an edit, a double-click may only select the cell.
    for _ in range(3):
        table.click(position={"x": 0.33 * table.bounding_box()["width"], "y": 50 + 30 * row}, delay=30)
        with suppress(PlaywrightTimeout):
            option.wait_for(timeout=700)
            break
    option.click()


def wait_for_roles(driver, *roles):
    predicate = (
        "roles => roles.every((role, row) => document.querySelector(`#glide-cell-2-${row}`)?.textContent === role)"
    )
    driver.page.wait_for_function(predicate, arg=roles)
    driver.page.wait_for_selector('[data-test-script-state="notRunning"]')


@pytest.fixture
def houses_csv(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.normal(90, 9, 60).round(1), "rooms": rng.integers(1, 6, 60)})
    frame.assign(price=frame["area"] * 3 + rng.normal(size=60)).to_csv(tmp_path / "houses.csv", index=False)
    return tmp_path / "houses.csv"


def test_role_edit_can_be_undone_and_reset(driver, houses_csv):
    open_file(driver.open_page(), houses_csv, (60, 3))
    select_option(driver, "Target", "price")
    wait_for_roles(driver, "use", "use", "target")
    select_role(driver, 1, "exclude")
    wait_for_answer(driver, "“rooms” is set aside")
    wait_for_roles(driver, "use", "exclude", "target")
    select_role(driver, 0, "exclude")
    wait_for_answer(driver, "“area” and “rooms” are set aside")
    click_text(driver, "Undo")
    wait_for_roles(driver, "use", "exclude", "target")
    click_text(driver, "Reset")
    wait_for_roles(driver, "use", "use", "target")
    wait_for_answer(driver, "all 60 rows and 2 columns")


def test_markup_in_column_names_is_literal(driver, tmp_path):
    names = ["![i](/missing/i.png)", "<b>$x$</b>", "**a** :red[b]", "_index"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=names)
    frame.iloc[:3, 0] = -999
    frame.to_csv(tmp_path / "names.csv", index=False)
    assert open_file(driver.open_page(), tmp_path / "names.csv", (40, 4))[0] == names
    assert f"other values in “{names[0]}”" in driver.text
    assert driver.page.locator("[data-testid=stMarkdownContainer] img").count() == 0
    select_option(driver, "Target", names[2])
    wait_for_roles(driver, "use", "use", "target")
    wait_for_answer(driver, f"explain “{names[2]}”")
    click_text(driver, "Correlations")
    driver.page.wait_for_selector("g.ytick")
    assert set(names[1:]) < set(driver.page.locator("g.ytick").all_text_contents())


def test_failed_read_keeps_table_and_can_be_retried(driver, houses_csv, tmp_path):
    open_file(driver.open_page(), houses_csv, (60, 3))
    select_option(driver, "Target", "price")
    wait_for_answer(driver, "all 60 rows")
    # The malformed row has letters: "3,4,5,6" would make the single column a list of options under any decimal mark.
    for valid_row_count in (10, 20):
        (tmp_path / f"{valid_row_count}.csv").write_text(
            "a,b\n" + "1,2\n" * valid_row_count + "w,x,y,z\n" + "7,8\n" * 20
        )
        upload_file(driver, tmp_path / f"{valid_row_count}.csv", f"line {valid_row_count + 2}")
        wait_for_text(driver, f"“{valid_row_count}.csv” was not opened")
        wait_for_answer(driver, "all 60 rows and 2 columns to explain “price”")
    select_option(driver, "Separator", "semicolon")
    wait_for_answer(driver, "The table has 41 rows and 1 column.")
    wait_for_text(driver, "The table has one column, whose name holds “,”.")
    select_option(driver, "Decimal mark", "comma")
    wait_for_text(driver, "Read as you chose")
    driver.page.wait_for_function(IS_IDLE_JS)
    assert driver.find_widget("stSelectbox", "Separator").locator("input").input_value() == "semicolon"
    assert driver.find_widget("stSelectbox", "Decimal mark").locator("input").input_value() == "comma"
    assert read_grid(driver)[:2] == [["a,b"], ["1.2"]]


def test_public_data_sets_are_parsed_correctly(driver, reference_data):
    driver.open_page()
    assert {path.name for path in (reference_data / "data").glob("*.csv")} == set(PUBLIC_SHAPES)
    for name, shape in PUBLIC_SHAPES.items():
        cells = {cell for row in open_file(driver, reference_data / "data" / name, shape) for cell in row}
        assert all(any(cell.startswith(expected) for cell in cells) for expected in PUBLIC_CELLS.get(name, [])), name


def test_irregular_files_are_parsed_correctly(driver, reference_data):
    directory = reference_data / "awkward" / "reading"
    driver.open_page()

    def read_preview(name, column_count=6):
        return open_file(driver, directory / name, (30, column_count))

    clean = read_preview("clean.csv")
    assert "None" in {cell for row in clean for cell in row}
    for name in CLEAN_EQUIVALENT_FILES:
        assert read_preview(name) == clean, name
    assert read_preview("korean_cp949.csv") == read_preview("korean_utf8.csv")
    assert read_preview("german_cp1252.csv") == read_preview("german_utf8.csv")
    assert len(set(read_preview("repeated_header.csv")[0])) == 6
    assert "renamed" in driver.text
    assert read_preview("no_header.csv", 4)[0][0] == "Column 1"
    assert "no header" in driver.text
    heading, *rows = read_preview("leading_zeros.csv", 7)
    assert any(row[heading.index("postcode")].startswith("0") for row in rows)
    for name, missing_count, words in [("missing_markers.csv", 6, []), ("stray_text.csv", 1, ["line 13", "about 80"])]:
        read_preview(name)
        assert all(word in driver.text for word in words)
        area = download_column_summary(driver, "area")
        assert (area["type"], round(30 * area["missing"])) == ("number", missing_count)
    for name, cause in [("header_only.csv", "no rows"), ("long_row.csv", "line 9")]:
        upload_file(driver, directory / name, cause)
        wait_for_text(driver, f"“{name}” was not opened")
        wait_for_answer(driver, "The table has 30 rows")


def test_narrow_screen_scrolls_heat_map_without_overlapping_labels(driver):
    driver.open_page()
    driver.click_text("Correlations")
    driver.page.set_viewport_size({"width": 390, "height": 800})
    driver.page.wait_for_function("() => innerWidth === 390 && document.querySelector('.textpoint')")
    overlap_script = """() => {
        const boxes = [...document.querySelectorAll('.textpoint')].map(e => e.getBoundingClientRect());
        const container = document.querySelector('[class*=wide-chart]');
        return container.clientWidth < 390 && container.scrollWidth > 390
            && container.querySelector('.main-svg').clientWidth > 390
            && boxes.every((box, i) => !i || box.top !== boxes[i - 1].top || box.left > boxes[i - 1].right);
    }"""
    driver.page.wait_for_function(overlap_script, timeout=30_000)
    assert driver.page.evaluate("document.documentElement.scrollWidth") == 390
