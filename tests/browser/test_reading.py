import pyreadstat

from tests.io.helpers import build_sheet, generate_orders, get_rows

ORDERS = get_rows(generate_orders(30))


def test_read_controls_recover_sheet_and_encoding(driver, tmp_path):
    def wait_for_shape(row_count, column_count):
        driver.page.get_by_text(f"({row_count} rows, {column_count} columns)").wait_for()

    workbook = build_sheet([*ORDERS, [], ["Stock"], *ORDERS], Titled=[["Title"], *ORDERS[:21]], Plain=ORDERS[:16])
    (tmp_path / "book.xlsx").write_bytes(workbook)
    driver.open_page().page.locator("input[type=file]").set_input_files(tmp_path / "book.xlsx")
    driver.page.get_by_text("The sheet “Data” cannot be read").wait_for()
    driver.select_option("Sheet", "Titled")
    wait_for_shape(20, 5)
    header_row = driver.find_widget("stNumberInput", "Header row").locator("input")
    header_row.fill("2")
    with driver.expect_rerun():
        header_row.press("Enter")
    driver.select_option("Sheet", "Plain")
    wait_for_shape(15, 5)

    (tmp_path / "prices.csv").write_bytes(generate_orders().rename(columns={"cost": "цена"}).to_csv().encode("cp1251"))
    driver.upload_file(tmp_path / "prices.csv")
    driver.select_option("Encoding", "Cyrillic (cp1251): цена, shop, item, count, weigh…")
    driver.select_option("Target", "цена")

    pyreadstat.write_sav(generate_orders(25), tmp_path / "survey.sav")
    driver.upload_file(tmp_path / "survey.sav")
    wait_for_shape(25, 5)
