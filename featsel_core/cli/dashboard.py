"""`featsel [FILE]`: starts the Streamlit server."""

import gc
import os
import runpy
import socket
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from featsel_core.base.errors import InputError
lazy from featsel_core.cli.initial_table import FILE_VARIABLE, VARIABLE_BY_SETTING, read_initial_table
lazy from featsel_core.cli.server_settings import ServerSettings
lazy from featsel_core.study.prepare import prepare

LOOPBACK = "127.0.0.1"
FIRST_PORT = 8501
PUBLIC_URL_VARIABLE = "FEATSEL_PUBLIC_URL"


def start_dashboard(
    file: Path | None, port: int | None, host: str | None, public_url: str | None, **prepare_options: str | None
) -> None:
    """`prepare_options` are fields of PrepareSettings; None leaves a field at its default."""
    # Invalid input is reported in the terminal, before the server starts.
    ServerSettings.read_environment()
    host = host or LOOPBACK
    options = [("server.address", host), ("server.port", str(_find_available_port(host, port)))]
    if public_url is not None:
        options += _get_proxy_options(public_url)
        os.environ[PUBLIC_URL_VARIABLE] = public_url
    elif host not in (LOOPBACK, "localhost") and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        # Remote clients may use any host name for this machine.
        options.append(("server.allowedHosts", "*"))
    sys.argv = ["streamlit", "run", str(_find_app_script()), *(f"--{name}={value}" for name, value in options)]
    # Imports leave nothing to collect. The server enables the collector once it has preloaded its modules.
    gc.disable()
    try:
        _set_initial_table(file, {name: value for name, value in prepare_options.items() if value is not None})
        runpy.run_module("streamlit", run_name="__main__")
    finally:
        gc.enable()


def _set_initial_table(file: Path | None, prepare_options: dict[str, Any]) -> None:
    if prepare_options and (file is None or "target" not in prepare_options):
        option, missing = next(iter(prepare_options)).replace("_", "-"), "a file" if file is None else "a target"
        raise InputError(f"--{option} needs {missing}.", "Give one: featsel FILE --target COLUMN")
    if file is None:
        return
    frame = read_initial_table(file.resolve()).table.frame
    if prepare_options:
        prepare(frame, **prepare_options)
    os.environ[FILE_VARIABLE] = str(file.resolve())
    os.environ.update({VARIABLE_BY_SETTING[name]: value for name, value in prepare_options.items()})


def _get_proxy_options(public_url: str) -> list[tuple[str, str]]:
    """A proxy either passes on the public Host header, or replaces it and leaves only the Origin header public."""
    try:
        url = urlsplit(public_url)
    except ValueError:
        url = urlsplit("")
    if url.scheme not in ("http", "https") or not url.hostname:
        raise InputError(
            f"--public-url must be an http or https URL, got {public_url!r}.",
            "For example: https://example.org/featsel",
        )
    return [
        *(("server.allowedHosts", name) for name in (url.hostname, "localhost", LOOPBACK)),
        ("server.corsAllowedOrigins", f"{url.scheme}://{url.netloc}"),
        ("server.baseUrlPath", url.path.strip("/")),
    ]


def _find_app_script() -> Path:
    """app.py is inside the package in a wheel, and next to it in a checkout."""
    package_directory = Path(__file__).resolve().parents[1]
    installed_script = package_directory / "dashboard" / "app.py"
    return installed_script if installed_script.exists() else package_directory.parent / "app.py"


def _find_available_port(host: str, requested_port: int | None) -> int:
    if requested_port is not None and not 0 < requested_port < 2**16:
        raise InputError(f"--port must be from 1 to 65535, got {requested_port}.", "Choose one from 1024 to 65535.")
    for port in [requested_port] if requested_port else range(FIRST_PORT, FIRST_PORT + 100):
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            reason = error.strerror or str(error)
        else:
            return port
    raise InputError(f"The server cannot listen: {reason}.", "Choose another --port or --host.")
