"""Start the dashboard on the loopback interface, and control it in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.support import ROOT

# A host name that Chromium resolves to the loopback interface.
PUBLIC_HOST = "dashboard.test"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    # Block other hosts here, since Playwright's request interception would disable the HTTP cache.
    f"--host-resolver-rules=MAP {PUBLIC_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]
VIEWPORT_SIZE = 1366, 768

TIMEOUT_SECONDS = 180
WAIT_TWO_FRAMES_JS = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
IS_IDLE_JS = """() => document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]')
    && [...document.querySelectorAll('[data-testid="stPlotlyChart"]')].every(chart => chart.querySelector('.main-svg'))
"""


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def find_free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def run_server(command=None, port=None, cwd=ROOT, base_path="", stdout=subprocess.DEVNULL, **environment):
    """Yield the server's URL and process."""
    port = port or find_free_port()
    command = command or [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}"]
    environment = {**os.environ, "STREAMLIT_SERVER_HEADLESS": "true", **environment}
    server = subprocess.Popen(command, cwd=cwd, env=environment, stdout=stdout)
    server_url = f"http://127.0.0.1:{port}{base_path}"
    try:
        deadline = time.monotonic() + 90
        while not _is_healthy(server_url):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start on port {port}; its exit code is {server.returncode}.")
            time.sleep(0.05)
        yield server_url, server
    finally:
        server.terminate()
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


def _is_healthy(server_url):
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{server_url}/_stcore/health", timeout=5
        ).close()
    except OSError:
        return False
    return True


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


class DashboardDriver:
    """One browser tab. Each action returns after the rerun that it triggers has been rendered."""

    def __init__(self, browser, server_url, size=VIEWPORT_SIZE, theme="light"):
        self.server_url = server_url
        self._viewport = {"width": size[0], "height": size[1]}
        self.context = browser.new_context(viewport=self._viewport, color_scheme=theme)
        self.context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        self.page = self.context.new_page()
        self.console_errors, self.external_requests = [], []
        self._finished_run_count, self._session_ids = 0, set()
        # The DOM may never show a short run as running, so count the server's script_finished messages.
        self.page.on("websocket", lambda websocket: websocket.on("framereceived", self._on_frame_received))
        self.page.on("console", self._on_console_message)
        self.page.on("pageerror", lambda error: self.console_errors.append(str(error)))
        self.context.on("request", self._on_request)

    def reset_state(self):
        """Restore the viewport and clear the recorded errors, so that the next test can reuse the tab."""
        self.page.set_viewport_size(self._viewport)
        self.console_errors, self.external_requests = [], []

    def _on_frame_received(self, data):
        message = ForwardMsg.FromString(data)
        if message.HasField("new_session"):
            self._session_ids.add(message.new_session.initialize.session_id)
        if message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            self._finished_run_count += 1

    def _on_console_message(self, message):
        # On a deep link, Streamlit first probes for the server under the page's path.
        if message.type == "error" and "/_stcore/" not in message.location.get("url", ""):
            self.console_errors.append(message.text)

    def _on_request(self, request):
        url = urlsplit(request.url)
        if url.scheme in ("http", "https") and url.netloc != urlsplit(self.server_url).netloc:
            self.external_requests.append(request.url)

    def open_page(self, path=""):
        with self.expect_rerun():
            self.page.goto(f"{self.server_url}/{path}")
        return self

    def reload_page(self):
        with self.expect_rerun():
            self.page.reload()

    @contextmanager
    def expect_rerun(self):
        self.page.evaluate(WAIT_TWO_FRAMES_JS)
        previous_run_count = self._finished_run_count
        yield
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self._finished_run_count == previous_run_count:
            if time.monotonic() > deadline:
                raise TimeoutError(f"No rerun finished within {TIMEOUT_SECONDS} seconds.")
            self.page.wait_for_timeout(10)
        self.page.evaluate(WAIT_TWO_FRAMES_JS)
        self.page.wait_for_function(IS_IDLE_JS)
        self.page.evaluate(WAIT_TWO_FRAMES_JS)

    def navigate_to(self, title):
        with self.expect_rerun():
            self.page.get_by_test_id("stTopNavLink").get_by_text(title, exact=True).last.click()

    def upload_file(self, path, target=None):
        sidebar = self.page.get_by_test_id("stSidebar")
        with self.expect_rerun():
            sidebar.locator("input[type=file]").set_input_files(path)
            sidebar.get_by_test_id("stCaptionContainer").or_(sidebar.get_by_test_id("stAlert")).filter(
                has_text=Path(path).name
            ).first.wait_for()
        if target is not None:
            self.select_option("Target", target)

    def find_widget(self, kind, label):
        label_locator = self.page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True)
        return self.page.get_by_test_id(kind).filter(has=label_locator)

    def select_option(self, label, option, kind="stSelectbox"):
        """Select `option` in a select box, or add it to a multiselect."""
        input_box = self.find_widget(kind, label).locator("input")
        # A target that is carried over from the previous table is already selected, which triggers no rerun.
        if kind == "stSelectbox" and input_box.input_value() == option:
            return
        input_box.click()
        input_box.fill(option)
        with self.expect_rerun():
            self.page.get_by_role("option", name=option, exact=True).click()
        input_box.blur()

    def move_slider(self, label, *keys, thumb=0):
        """Press `keys`, such as "ArrowRight", "Home" or "End", on a slider."""
        for key in keys:
            with self.expect_rerun():
                self.find_widget("stSlider", label).get_by_role("slider").nth(thumb).press(key)

    def click_text(self, text):
        """Click the button, tab, toggle or option labelled `text`."""
        with self.expect_rerun():
            self.page.get_by_test_id("stMain").get_by_text(text, exact=True).locator("visible=true").first.click()

    def click_sidebar_button(self, text):
        with self.expect_rerun():
            self.page.get_by_test_id("stSidebar").get_by_role("button").filter(has_text=text).click()

    @property
    def session_count(self):
        return len(self._session_ids)

    @property
    def sidebar_text(self):
        return self.page.get_by_test_id("stSidebar").inner_text()

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    @property
    def answer(self):
        return self.page.locator(".st-key-answer").inner_text()

    @property
    def charts(self):
        """The traces of each chart, as JSON text."""
        return self.page.evaluate("[...document.querySelectorAll('.js-plotly-plot')].map(c => JSON.stringify(c.data))")

    def get_errors(self):
        exceptions = self.page.get_by_test_id("stException").all_inner_texts()
        return [*exceptions, *self.console_errors, *self.external_requests]
