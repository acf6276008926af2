"""Time and memory growth of each page in Chromium, and of both commands."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.memory import PeakMemory
from benchmarks.shapes import SHAPES, encode_csv
from benchmarks.timing import format_cost, format_duration
from tests.browser.driver import DashboardDriver, find_free_port, launch_chromium, run_server

PAGES = ["K-best", "Stepwise", "Nonlinear", "Separation", "Derived", "Compare", "Selection", "Export"]
HEADER = ["Shape", "Upload", "Data", *PAGES, "Report download", "`featsel FILE` to a chart", "`featsel report`"]
FEATSEL_EXECUTABLE = str(Path(sys.executable).with_name("featsel"))


def _load_page(driver: DashboardDriver, page: str) -> None:
    driver.navigate_to(page)
    if "Start the search" in driver.text:
        driver.click_text("Start the search")


def _download_report(driver: DashboardDriver) -> None:
    if "Prepare the report" in driver.text:
        driver.click_text("Prepare the report")
    with driver.page.expect_download() as download:
        driver.page.get_by_role("button", name="Download the report").click()
    download.value.path()


def _select_target(driver: DashboardDriver, shape: str) -> None:
    driver.select_option("Target", "y")
    if exposure := SHAPES[shape].options.get("exposure"):
        driver.select_option("Target type", "Count")
        driver.select_option("Exposure", exposure)


def _get_target_arguments(shape: str) -> list[str]:
    exposure = SHAPES[shape].options.get("exposure")
    return ["--target", "y", *(["--target-type", "count", "--exposure", exposure] if exposure else [])]


def _measure_pages(driver: DashboardDriver, server_pid: int, file: Path) -> Iterator[str]:
    # Warm up on the sample, so that imports and script loading are not measured.
    for page in (*PAGES, "Data"):
        driver.navigate_to(page)
    actions: list[Callable[[], None]] = [
        partial(driver.upload_file, file),
        partial(_select_target, driver, file.stem),
        *(partial(_load_page, driver, page) for page in PAGES),
        partial(_download_report, driver),
    ]
    for action in actions:
        with PeakMemory(server_pid) as peak:
            start_time = time.perf_counter()
            action()
            seconds = time.perf_counter() - start_time
        if errors := driver.get_errors():
            raise AssertionError(errors)
        yield format_cost(seconds, peak.mb)


def _measure_report_command(file: Path) -> str:
    start_time = time.perf_counter()
    command = subprocess.Popen(
        [FEATSEL_EXECUTABLE, "report", file, *_get_target_arguments(file.stem), "-o", file.with_suffix(".html")],
        stdout=subprocess.DEVNULL,
    )
    with PeakMemory(command.pid) as peak:
        if command.wait():
            raise AssertionError(f"featsel report exited with status {command.returncode}.")
    return format_cost(time.perf_counter() - start_time, peak.mb)


def generate_rows(shapes: list[str]) -> Iterator[list[str]]:
    with launch_chromium() as browser, tempfile.TemporaryDirectory() as directory:
        for shape in shapes:
            file = Path(directory) / f"{shape}.csv"
            file.write_bytes(encode_csv(SHAPES[shape].generate_table()))
            with run_server() as (server_url, server):
                driver = DashboardDriver(browser, server_url).open_page()
                cells = list(_measure_pages(driver, server.pid, file))
                driver.context.close()
            port, start_time = find_free_port(), time.perf_counter()
            command = [FEATSEL_EXECUTABLE, file, *_get_target_arguments(shape), f"--port={port}"]
            with run_server(command, port) as (server_url, _):
                driver = DashboardDriver(browser, server_url).open_page("stepwise")
                cells.append(format_duration(time.perf_counter() - start_time))
                driver.context.close()
            yield [shape, *cells, _measure_report_command(file)]
