"""Contract tests against the installed Streamlit. They fail when it changes the undocumented API in use."""

import ast
import re
import sys
import time
from pathlib import Path

import streamlit
from streamlit.proto.BackMsg_pb2 import BackMsg
from websockets.sync.client import connect

from pages.shared import streamlit_internals
from tests.browser.driver import find_free_port, run_server
from tests.support import ROOT

# DeltaGenerator is the return type of `st.container`, and is imported only for annotations.
PUBLIC_IMPORTS = re.compile(r"streamlit(\.typing\b.*|\.delta_generator\.DeltaGenerator)?")
SESSION_TIMEOUT_SECONDS = 0.1
APP_SCRIPT = """
import weakref
from pathlib import Path

import streamlit as st

from pages.shared.server import manage_lifespan
from pages.shared.tab_session import get_tab_state

class Table: ...

def main():
    st.session_state["table"] = Table()
    weakref.finalize(st.session_state["table"], Path(__file__).with_name("released").touch)
    get_tab_state()
    Path(__file__).with_name("registered").touch()

app = st.App(main, lifespan=manage_lifespan)
"""


def wait_for_file(path, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not path.exists():
        assert time.monotonic() < deadline, f"{path.name} was not created within {timeout_seconds} seconds."
        time.sleep(0.02)


def find_imported_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_server_releases_session_state_only_after_disconnect(tmp_path):
    script, port = tmp_path / "cleanup_app.py", find_free_port()
    script.write_text(APP_SCRIPT)
    command = [sys.executable, "-m", "streamlit", "run", script, f"--server.port={port}"]
    with run_server(command, port, FEATSEL_SESSION_TIMEOUT_SECONDS=str(SESSION_TIMEOUT_SECONDS)):
        with connect(f"ws://127.0.0.1:{port}/_stcore/stream", proxy=None, max_queue=None) as websocket:
            websocket.send(BackMsg(rerun_script={}).SerializeToString())
            wait_for_file(tmp_path / "registered")
            time.sleep(5 * SESSION_TIMEOUT_SECONDS)
            assert not (tmp_path / "released").exists()
        wait_for_file(tmp_path / "released")


def test_frontend_defines_every_styled_test_id():
    bundle = b"".join(path.read_bytes() for path in Path(streamlit.__file__).parent.glob("static/**/*.js"))
    defined_ids = {test_id.decode() for test_id in re.findall(rb"[\"'`](st[A-Z]\w+)[\"'`]", bundle)}
    styled_ids = set(re.findall(r'data-testid="(\w+)"', streamlit_internals.STYLE))
    assert styled_ids
    assert styled_ids - defined_ids == set()


def test_undocumented_api_is_used_in_one_module():
    paths = [ROOT / "app.py", *ROOT.glob("pages/**/*.py")]
    using_modules = {
        path.name
        for path in paths
        if re.search(r"data-testid|\bst\.(runtime|_)", source := path.read_text("utf-8"))
        or any(
            name.startswith("streamlit") and not PUBLIC_IMPORTS.fullmatch(name) for name in find_imported_names(source)
        )
    }
    assert using_modules == {"streamlit_internals.py"}
