"""A client for Streamlit's WebSocket protocol; thirty browsers would starve the server of CPU."""

import re
import time
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

RECEIVE_TIMEOUT_SECONDS = 600


class WebSocketClient:
    """Each action returns the seconds until the server has sent the whole page."""

    def __init__(self, server_url: str, page: str = "") -> None:
        self._server_url, self._http = server_url, requests.Session()
        self._http.trust_env = False
        self._xsrf_token = str(self._http.get(f"{server_url}/_stcore/health").cookies["_streamlit_xsrf"])
        self._page, self._query_string = page, ""
        self.widgets: dict[str, Any] = {}
        self.texts: list[str] = []
        self.errors: list[str] = []
        self.received = b""
        self._open_session()

    def reload_page(self) -> float:
        """Start a new session with the same cookies and URL, as a browser does."""
        self._socket.close()
        return self._open_session()

    def _open_session(self) -> float:
        self._socket = connect(
            f"ws{self._server_url.removeprefix('http')}/_stcore/stream",
            additional_headers={"Cookie": "; ".join(f"{item.name}={item.value}" for item in self._http.cookies)},
            max_size=None,
            proxy=None,
        )
        self._session_id, self._widget_states = "", dict[str, WidgetState]()
        return self._rerun_script()

    def close(self) -> None:
        self._socket.close()
        self._http.close()

    def navigate_to(self, page: str) -> float:
        self._page = page
        return self._rerun_script()

    def set_widget(self, label: str, value: Any) -> float:
        """Set a slider to `value`, or select the option labelled `value`."""
        widget = self.widgets[label]
        state = self._widget_states[widget.id] = WidgetState(id=widget.id)
        if widget.DESCRIPTOR.name != "Slider":
            state.string_value = value
        elif widget.options:
            state.string_array_value.data.append(value)
        else:
            state.double_array_value.data.extend(value if isinstance(value, tuple) else [value])
        return self._rerun_script()

    def upload_file(self, name: str, content: bytes) -> float:
        start_time, request = time.perf_counter(), BackMsg()
        request.file_urls_request.session_id = self._session_id
        request.file_urls_request.file_names.append(name)
        self._socket.send(request.SerializeToString())
        while not (reply := self._receive_message()).HasField("file_urls_response"):
            pass
        urls, headers = reply.file_urls_response.file_urls[0], {"X-Xsrftoken": self._xsrf_token}
        self._http.put(
            self._server_url + urls.upload_url, files={"file": (name, content)}, headers=headers
        ).raise_for_status()

        uploader_id = self.widgets["Upload a table"].id
        self._widget_states[uploader_id] = WidgetState(id=uploader_id)
        files = self._widget_states[uploader_id].file_uploader_state_value.uploaded_file_info
        files.add(name=name, size=len(content), file_id=urls.file_id, file_urls=urls)
        self._rerun_script()
        return time.perf_counter() - start_time

    def _receive_message(self) -> ForwardMsg:
        data = self._socket.recv(RECEIVE_TIMEOUT_SECONDS)
        assert isinstance(data, bytes)
        self.received += data
        return ForwardMsg.FromString(data)

    def _rerun_script(self) -> float:
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = self._page, self._query_string
        request.rerun_script.widget_states.widgets.extend(self._widget_states.values())
        self.widgets, self.texts, self.errors, self.received = {}, [], [], b""
        start_time = time.perf_counter()
        self._socket.send(request.SerializeToString())
        while True:
            message = self._receive_message()
            kind = message.WhichOneof("type")
            if kind == "new_session":
                self._session_id = message.new_session.initialize.session_id
            elif kind == "page_info_changed":
                # Navigation clears the query string, and a browser then restores the parameters of bound widgets.
                self._query_string = message.page_info_changed.query_string or self._query_string
            elif kind == "delta" and message.delta.HasField("new_element"):
                self._record_element(message.delta.new_element)
            elif kind == "script_finished" and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                rendered_ids = {widget.id for widget in self.widgets.values()}
                self._widget_states = {key: state for key, state in self._widget_states.items() if key in rendered_ids}
                return time.perf_counter() - start_time

    def _record_element(self, element: Any) -> None:
        kind = element.WhichOneof("type")
        content = getattr(element, kind)
        if kind == "exception":
            raise RuntimeError(f"The page {self._page!r} raised an exception; see the server's log.")
        if kind in ("slider", "selectbox", "file_uploader"):
            self.widgets[content.label] = content
        elif kind in ("markdown", "alert"):
            is_error = kind == "alert" and content.format == content.ERROR
            (self.errors if is_error else self.texts).append(re.sub(r"\\(.)", r"\1", content.body))
