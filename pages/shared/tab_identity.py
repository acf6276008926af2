"""Identification of a browser tab: an HttpOnly cookie names the browser, and a query parameter names the tab."""

import hmac
import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE_NAME = "featsel_browser"
TAB_PARAMETER = "tab"
_NONCE_LENGTH = 6


class BrowserCookieMiddleware:
    """Set the cookie on the health check, which precedes every WebSocket connection and is never cached."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 200:
                secure_flag = "; Secure" * (scope["scheme"] == "https")
                cookie = f"{COOKIE_NAME}={secrets.token_urlsafe(24)}; HttpOnly; Path=/; SameSite=Lax{secure_flag}"
                MutableHeaders(scope=message).append("Set-Cookie", cookie)
            await send(message)

        is_health_check = scope["type"] == "http" and scope["path"].endswith("/_stcore/health")
        needs_cookie = is_health_check and COOKIE_NAME not in HTTPConnection(scope).cookies
        await self._app(scope, receive, send_with_cookie if needs_cookie else send)


def get_browser_id() -> str:
    """A client without cookies gets a random id, which no later session can match."""
    return str(st.context.cookies.get(COOKIE_NAME) or secrets.token_urlsafe(24))


def create_tab_id(browser_id: str, nonce: str | None = None) -> str:
    """The signature distinguishes an expired id of this browser from an id in a link from another browser."""
    nonce = secrets.token_hex(_NONCE_LENGTH // 2) if nonce is None else nonce
    return nonce + hmac.digest(browser_id.encode(), nonce.encode(), "sha256").hex()[:_NONCE_LENGTH]


def get_requested_tab_id(browser_id: str) -> str | None:
    """Return the tab id in the URL, if it was issued to `browser_id`."""
    tab_id = st.query_params.get(TAB_PARAMETER, "")
    return tab_id if tab_id == create_tab_id(browser_id, tab_id[:_NONCE_LENGTH]) else None


def bind_tab_id_to_url(tab_id: str) -> None:
    """Use a hidden widget: navigation clears `st.query_params`, and each write to it adds a browser history entry."""
    if TAB_PARAMETER not in st.session_state and st.query_params.get(TAB_PARAMETER) != tab_id:
        # A widget writes to the URL only from its second run on.
        st.query_params[TAB_PARAMETER] = tab_id
    if st.session_state.get(TAB_PARAMETER) != tab_id:
        st.session_state[TAB_PARAMETER] = tab_id
    # The URL overrides the session state on the first run and after the browser's Back button.
    if st.text_input("Tab", key=TAB_PARAMETER, bind="query-params", label_visibility="collapsed") != tab_id:
        st.rerun()
