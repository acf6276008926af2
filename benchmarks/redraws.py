"""Latency from a slider key press to the redrawn chart in Chromium, against a minimal Streamlit page."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.shapes import SHAPES, encode_csv
from benchmarks.timing import format_duration
from tests.browser.driver import DashboardDriver, find_free_port, launch_chromium, run_server

HEADER = ["Shape", "Setting", "Minimal page", "featsel", "Ratio"]
ARROW_KEYS = ("ArrowLeft", "ArrowRight")
# A page, a slider, and key presses that each change the chart. Only "Level to enter" returns to a cached result.
CASES = (
    ("Separation", "Threshold", ["ArrowLeft"] * 30),
    ("K-best", "Ridge alpha", ["ArrowRight"] * 10),
    ("Stepwise", "Level to enter", ["End", "Home"] * 15),
)

# The timer stops when the first chart has been drawn again and the frame is painted.
START_TIMER_JS = """() => {
    window.latency = new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error("The chart did not change.")), 60000);
        let pressed;
        document.addEventListener("keydown", () => pressed = performance.now(), {capture: true});
        const changed = new MutationObserver(() => {
            const chart = document.querySelector(".js-plotly-plot");
            if (!pressed || !chart?._fullLayout || JSON.stringify([chart.data, chart.layout.shapes]) === before) return;
            changed.disconnect();
            requestAnimationFrame(() => resolve(performance.now() - pressed));
        });
        const first = document.querySelector(".js-plotly-plot");
        const before = JSON.stringify([first.data, first.layout.shapes]);
        changed.observe(document.body, {subtree: true, childList: true, attributes: true});
    });
}"""


def _measure_latency(driver: DashboardDriver, label: str, key: str) -> float:
    driver.page.evaluate(START_TIMER_JS)
    driver.move_slider(label, key)
    milliseconds = driver.page.evaluate("window.latency")
    driver.page.wait_for_timeout(300)
    return milliseconds / 1000


def _compare_latencies(baseline: DashboardDriver, driver: DashboardDriver, label: str, keys: list[str]) -> list[str]:
    """Interleave the measurements, so that system load affects both pages."""
    latencies = [
        (_measure_latency(baseline, "Height", ARROW_KEYS[index % 2]), _measure_latency(driver, label, key))
        for index, key in enumerate(keys)
    ]
    baseline_seconds, featsel_seconds = map(statistics.median, zip(*latencies, strict=True))
    return [
        label,
        format_duration(baseline_seconds),
        format_duration(featsel_seconds),
        f"{featsel_seconds / baseline_seconds:.1f}",
    ]


def generate_rows(shapes: list[str]) -> Iterator[list[str]]:
    port = find_free_port()
    command = [sys.executable, "-m", "streamlit", "run", "benchmarks/minimal_page.py", f"--server.port={port}"]
    with (
        launch_chromium() as browser,
        tempfile.TemporaryDirectory() as directory,
        run_server(command, port) as (baseline_url, _),
        run_server() as (server_url, _),
    ):
        baseline = DashboardDriver(browser, baseline_url).open_page()
        for shape in shapes:
            frame, file = SHAPES[shape].generate_table(), Path(directory) / f"{shape}.csv"
            file.write_bytes(encode_csv(frame))
            driver = DashboardDriver(browser, server_url).open_page()
            driver.upload_file(file, "y")
            # On a wide table, the largest level to enter admits hundreds of columns.
            for page, label, keys in CASES if frame.shape[1] < 100 else CASES[:2]:
                driver.navigate_to(page)
                if page == "Stepwise":
                    # Otherwise a variable that enters is removed again, and the chart stays the same.
                    driver.move_slider("Level to remove", "End")
                yield [shape, *_compare_latencies(baseline, driver, label, keys)]
            driver.context.close()
