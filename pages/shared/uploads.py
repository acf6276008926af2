"""Files between the browser and the script: they stay in memory, within the budget, until read or abandoned."""

import time

from starlette.datastructures import Headers
from starlette.formparsers import MultiPartParser
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from pages.shared import streamlit_internals
lazy from pages.shared.workspace_store import STORE

# Leaves a small server room to receive a file that the script then refuses with an explanation.
MIN_TRANSFER_BUDGET_BYTES = 256 * 2**20

_first_seen_at: dict[tuple[str, str], float] = {}


class UploadLimitMiddleware:
    """Refuse an upload if the files in transfer and those not yet read would together exceed the budget."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._in_transfer_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "PUT":
            await self._app(scope, receive, send)
            return
        budget_bytes = max(STORE.budget_bytes, MIN_TRANSFER_BUDGET_BYTES)
        length = Headers(scope=scope).get("content-length", "")
        # A chunked request may be as large as Streamlit permits.
        byte_count = (
            int(length) if length.isdecimal() else min(budget_bytes, streamlit_internals.get_max_upload_bytes())
        )
        unread_bytes = sum(streamlit_internals.get_upload_sizes().values())
        if self._in_transfer_bytes + unread_bytes + byte_count > budget_bytes:
            response = PlainTextResponse("The uploads in progress exceed FEATSEL_MEMORY_MB. Try again later.", 413)
            await response(scope, receive, send)
            return
        self._in_transfer_bytes += byte_count
        try:
            await self._app(scope, receive, send)
        finally:
            self._in_transfer_bytes -= byte_count


def disable_upload_spooling() -> None:
    """Starlette writes an upload of over 1 MB to a temporary file. A `max_size` of 0 never does."""
    MultiPartParser.spool_max_size = 0


def remove_abandoned_uploads() -> None:
    global _first_seen_at
    now = time.monotonic()
    _first_seen_at = {key: _first_seen_at.get(key, now) for key in streamlit_internals.get_upload_sizes()}
    for (session_id, file_id), first_seen_at in _first_seen_at.items():
        if now - first_seen_at > STORE.settings.session_timeout_seconds:
            streamlit_internals.remove_upload(file_id, session_id)
