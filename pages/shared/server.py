"""The server's startup: the privacy settings, the address, the browser and the cleanup task."""

import asyncio
import os
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from featsel_core.cli.dashboard import PUBLIC_URL_VARIABLE
from pages.shared import streamlit_internals
from pages.shared.tab_identity import BrowserCookieMiddleware
from pages.shared.uploads import UploadLimitMiddleware, disable_upload_spooling
lazy from pages.shared.preload import preload_modules
lazy from pages.shared.session_cleanup import run_session_cleanup

MIDDLEWARE = (Middleware(BrowserCookieMiddleware), Middleware(UploadLimitMiddleware))
_WILDCARD_ADDRESSES = ("0.0.0.0", "::")

_preload_finished = threading.Event()
_preload_finished.set()


@asynccontextmanager
async def manage_lifespan(_app: object) -> AsyncIterator[None]:
    streamlit_internals.disable_address_lookups()
    disable_upload_spooling()
    _preload_finished.clear()
    announce_server()
    task = asyncio.create_task(_run_background_work())
    yield
    task.cancel()


def wait_for_preload() -> None:
    """Two threads that import the same modules can see them partially initialised."""
    _preload_finished.wait()


async def _run_background_work() -> None:
    try:
        # The lambda defers the import to the worker thread.
        await asyncio.to_thread(lambda: preload_modules())
    finally:
        _preload_finished.set()
    await run_session_cleanup()


def announce_server() -> None:
    """Print the URL, and open it on a desktop. Streamlit's welcome message would query an external service."""
    address = st.get_option("server.address")
    url = os.environ.get(PUBLIC_URL_VARIABLE) or _format_url("localhost" if address in _WILDCARD_ADDRESSES else address)
    print(f"featsel is at {url} (Ctrl+C stops it)", flush=True)
    if address in _WILDCARD_ADDRESSES:
        print(
            f"Other machines reach it at {_format_url(socket.gethostname())}, or by this one's IP address", flush=True
        )
    if not st.get_option("server.headless"):
        # A text-mode browser blocks until it exits.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _format_url(host: str) -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    base_path = st.get_option("server.baseUrlPath").strip("/")
    origin = f"{scheme}://{f'[{host}]' if ':' in host else host}:{st.get_option('server.port')}"
    return f"{origin}/{base_path}/" if base_path else origin
