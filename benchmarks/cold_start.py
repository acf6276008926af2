"""Time from starting the server to the first chart in a new browser context, against a minimal Streamlit page."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.timing import format_duration
from featsel_core.io.samples import load_sample
from tests.browser.driver import DashboardDriver, find_free_port, launch_chromium, run_server

HEADER = ["Command", "Minimal page", "featsel", "Ratio"]
REPEAT_COUNT = 5
MINIMAL_COMMAND = [sys.executable, "-m", "streamlit", "run", "benchmarks/minimal_page.py", "--server.port"]
FEATSEL_COMMAND = [sys.executable, "-c", "from featsel_core.cli import main; main()"]


def _measure_first_chart(browser: Browser, command: list[str], page: str) -> float:
    """`command` ends with the option that takes the port."""
    port, start_time = find_free_port(), time.perf_counter()
    # As in an installed package, the bytecode is cached.
    with run_server([*command, str(port)], port, PYTHONDONTWRITEBYTECODE="") as (server_url, _):
        driver = DashboardDriver(browser, server_url)
        driver.page.goto(f"{server_url}/{page}")
        driver.page.locator(".js-plotly-plot .main-svg").first.wait_for()
        seconds = time.perf_counter() - start_time
        driver.context.close()
    return seconds


def generate_rows(commands: list[str]) -> Iterator[list[str]]:
    with launch_chromium() as browser, tempfile.TemporaryDirectory() as directory:
        file = Path(directory) / "wine.csv"
        load_sample("wine").to_csv(file, index=False)
        for name in commands:
            command = [*FEATSEL_COMMAND, *([str(file), "--target", "hue"] if name == "file" else []), "--port"]
            # Interleaved, so that system load affects both.
            durations = [
                (_measure_first_chart(browser, MINIMAL_COMMAND, ""), _measure_first_chart(browser, command, "stepwise"))
                for _ in range(REPEAT_COUNT)
            ]
            baseline_seconds, seconds = map(statistics.median, zip(*durations, strict=True))
            yield [name, *map(format_duration, (baseline_seconds, seconds)), f"{seconds / baseline_seconds:.1f}"]
