"""The wheel, installed with its dependencies in a new environment outside the checkout."""

import http.client
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

import featsel_core as fs
from tests.browser.driver import DashboardDriver, find_chromium, find_free_port, launch_chromium, run_server
from tests.support import ROOT, skip_unless_in_ci

TOP_LEVEL_SCRIPT = """
from importlib.metadata import files
from importlib.util import find_spec
print(*sorted({file.parts[0] for file in files("featsel")}), find_spec("app"), find_spec("pages"))
"""
SHADOWING_MODULE = "raise SystemExit('A module in the working directory was imported.')"


def run_command(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def get_handshake_status(address, host):
    """Return the status of a WebSocket handshake with the test's own server, with `host` as the Host header."""
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=30)
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    connection.request(
        "GET", "/_stcore/stream", headers={"Host": host, "Sec-WebSocket-Key": "A" * 22 + "==", **upgrade}
    )
    status = connection.getresponse().status
    connection.close()
    return status


def check_dashboard(address, answer):
    with launch_chromium() as browser:
        driver = DashboardDriver(browser, address).open_page("stepwise")
        assert driver.answer == answer
        assert "1GB per file" in driver.page.get_by_test_id("stSidebar").inner_text()
        driver.navigate_to("Export")
        assert "Download the report" in driver.text
        assert driver.get_errors() == []


@pytest.fixture
def installed(tmp_path):
    """Return the scripts directory of the new environment."""
    if find_chromium() is None:
        skip_unless_in_ci("Put Chromium on the PATH.")
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    built = subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT], capture_output=True, text=True)
    if built.returncode:
        skip_unless_in_ci(f"Building the wheel needs pip and a package index. {built.stderr}")
    run_command(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    scripts_directory = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    run_command(
        *pip, "--python", scripts_directory / "python", "install", "--no-compile", *tmp_path.glob("*.whl"), cwd=tmp_path
    )
    return scripts_directory


def test_installed_commands_run_from_another_directory(installed, tmp_path):
    *top_level, app, pages = run_command(installed / "python", "-c", TOP_LEVEL_SCRIPT, cwd=tmp_path).split()
    assert [name for name in top_level if not name.endswith((".dist-info", ".."))] == ["featsel_core"]
    assert (app, pages) == ("None", "None")

    working_directory = tmp_path / "work"
    for relative_path, content in (
        ("pages/__init__.py", SHADOWING_MODULE),
        ("app.py", SHADOWING_MODULE),
        (".streamlit/config.toml", "[server]\nmaxUploadSize = 3\n[browser]\ngatherUsageStats = true"),
    ):
        (working_directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        (working_directory / relative_path).write_text(content)
    frame = fs.load_sample("generated")
    frame.to_csv(working_directory / "t.csv", index=False)
    study, featsel = fs.prepare(frame, "y"), installed / "featsel"

    run_command(
        featsel, "report", "t.csv", "--target", "y", "-o", "r.html", "--workbook", "r.xlsx", cwd=working_directory
    )
    assert fs.stepwise(study).summary in (working_directory / "r.html").read_text("utf-8")

    port = find_free_port()
    command = [featsel, "t.csv", "--target", "y", "--port", str(port)]
    with run_server(command, port, working_directory, PYTHONPATH="") as (address, _):
        # Playwright allows one instance per thread, and the browser tests may hold one on this thread.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(check_dashboard, address, fs.stepwise(study).summary).result()
        assert (get_handshake_status(address, f"localhost:{port}"), get_handshake_status(address, "other.invalid")) == (
            101,
            403,
        )
