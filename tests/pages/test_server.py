"""Startup and uploads. Nothing here opens a socket: the address lookup and the browser are mocks."""

import asyncio
import threading
import tomllib
from unittest.mock import AsyncMock, Mock

import pytest
import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.requests import Request
from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

from pages.shared import server, streamlit_internals, uploads
from tests.support import ROOT

OPTIONS = {
    "server.address": "127.0.0.1",
    "server.port": 8501,
    "server.baseUrlPath": "",
    "server.sslCertFile": None,
    "server.headless": True,
}


def test_unknown_origin_triggers_no_address_lookup(monkeypatch):
    lookup = Mock(return_value=None)
    monkeypatch.setattr(net_util, "get_external_ip", lookup)
    monkeypatch.setattr(net_util, "get_internal_ip", lookup)
    assert not is_url_from_allowed_origins("http://other.test")
    assert lookup.call_count == 2
    streamlit_internals.disable_address_lookups()
    assert not is_url_from_allowed_origins("http://other.test")
    assert lookup.call_count == 2


def test_configuration_hides_welcome_message_that_looks_up_address():
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))
    assert config["logger"]["hideWelcomeMessage"] is True


def test_lifespan_disables_lookups_and_spooling(monkeypatch):
    steps = Mock()
    monkeypatch.setattr(streamlit_internals, "disable_address_lookups", steps.disable_address_lookups)
    for name in ("disable_upload_spooling", "announce_server", "preload_modules"):
        monkeypatch.setattr(server, name, getattr(steps, name))
    monkeypatch.setattr(server, "run_session_cleanup", AsyncMock())

    async def run_lifespan():
        async with server.manage_lifespan(None):
            await asyncio.to_thread(server.wait_for_preload)

    asyncio.run(run_lifespan())
    assert [call[0] for call in steps.mock_calls[:2]] == ["disable_address_lookups", "disable_upload_spooling"]


@pytest.mark.parametrize(
    ("options", "expected_url"),
    [
        ({}, "http://127.0.0.1:8501"),
        ({"server.baseUrlPath": "/tools/featsel"}, "http://127.0.0.1:8501/tools/featsel/"),
        ({"server.address": "0.0.0.0"}, "http://localhost:8501"),
        ({"server.address": "::1", "server.sslCertFile": "cert.pem"}, "https://[::1]:8501"),
    ],
)
@pytest.mark.parametrize("is_headless", [True, False])
def test_url_is_printed_and_opened_on_desktop(monkeypatch, capsys, options, expected_url, is_headless):
    open_browser = Mock()
    monkeypatch.setattr(st, "get_option", (OPTIONS | options | {"server.headless": is_headless}).get)
    monkeypatch.setattr(server.webbrowser, "open", open_browser)
    monkeypatch.setattr(threading.Thread, "start", threading.Thread.run)
    server.announce_server()
    assert capsys.readouterr().out.startswith(f"featsel is at {expected_url} ")
    assert [call.args for call in open_browser.mock_calls] == ([] if is_headless else [(expected_url,)])


def test_large_upload_is_not_spooled_to_disk(monkeypatch):
    body = b'--b\r\nContent-Disposition: form-data; name="file"; filename="t.csv"\r\n\r\n%s\r\n--b--\r\n' % bytes(2**21)
    scope = {"type": "http", "headers": [(b"content-type", b"multipart/form-data; boundary=b")]}

    async def is_spooled():
        async with Request(scope, AsyncMock(return_value={"type": "http.request", "body": body})).form() as form:
            return form["file"].file.name is not None

    monkeypatch.setattr(MultiPartParser, "spool_max_size", 2**20)
    assert asyncio.run(is_spooled())
    uploads.disable_upload_spooling()
    assert not asyncio.run(is_spooled())


@pytest.mark.parametrize(("excess_bytes", "is_accepted"), [(0, True), (1, False)])
def test_upload_is_refused_before_transfer_if_unread_files_fill_budget(monkeypatch, excess_bytes, is_accepted):
    unread_bytes = uploads.STORE.budget_bytes - 10 + excess_bytes
    monkeypatch.setattr(streamlit_internals, "get_upload_sizes", lambda: {("session", "file"): unread_bytes})
    app, receive, send = AsyncMock(), AsyncMock(), AsyncMock()
    scope = {"type": "http", "method": "PUT", "headers": [(b"content-length", b"10")]}
    asyncio.run(uploads.UploadLimitMiddleware(app)(scope, receive, send))
    assert (app.called, receive.called) == (is_accepted, False)
    assert [call.args[0]["status"] for call in send.mock_calls[:1]] == ([] if is_accepted else [413])
