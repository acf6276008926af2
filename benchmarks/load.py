"""Thirty concurrent sessions on one loopback server: latency, reloads, session isolation and server memory."""

import random
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

import featsel_core as fs
from benchmarks.memory import measure_resident_mb
from benchmarks.shapes import encode_csv, generate_numeric_table
from benchmarks.timing import format_duration
from benchmarks.websocket_client import WebSocketClient
from tests.browser.driver import run_server

HEADER = ["Measure", "Result"]
SESSION_COUNT = 30
DURATION_SECONDS = 120
PAUSE_SECONDS = (2, 6)
CHANGES_PER_PAGE = 4
RELOAD_PROBABILITY = 0.1
UPLOAD_COUNT = 200
# Past the session timeout of two minutes, and the retention time that this benchmark sets.
SESSION_EXPIRY_SECONDS = 160

SETTINGS: dict[str, dict[str, list[Any]]] = {
    "stepwise": {"Level to enter": ["0.001", "0.01", "0.1", "0.3"], "Direction": ["Forward", "Backward"]},
    "k-best": {"Ridge alpha": ["0.01", "1", "10", "100"], "Degree": [1, 2], "Range of k": [(1, 8), (2, 15), (1, 20)]},
    "separation": {"Threshold": [0.1, 0.2, 0.3, 0.5], "Cut the target at quantile": [0.25, 0.5, 0.75]},
}


@dataclass
class SimulatedUser:
    index: int
    content: bytes
    # The summary that the Stepwise page must show with default settings.
    expected_summary: str

    def open_session(self, server_url: str) -> WebSocketClient:
        client = WebSocketClient(server_url)
        client.upload_file(f"user{self.index}.csv", self.content)
        client.set_widget("Target", "y")
        client.navigate_to("stepwise")
        if self.expected_summary not in client.texts:
            raise AssertionError(f"Session {self.index} did not show {self.expected_summary!r}.")
        return client

    def run_interactions(self, client: WebSocketClient) -> list[float]:
        rng, latencies, deadline = random.Random(self.index), list[float](), time.monotonic() + DURATION_SECONDS
        while time.monotonic() < deadline:
            time.sleep(rng.uniform(*PAUSE_SECONDS))
            if len(latencies) % (CHANGES_PER_PAGE + 1) == 0:
                page = rng.choice(list(SETTINGS))
                latencies.append(client.navigate_to(page))
            elif rng.random() < RELOAD_PROBABILITY:
                latencies.append(client.reload_page())
            else:
                label = rng.choice([label for label in SETTINGS[page] if not client.widgets[label].disabled])
                latencies.append(client.set_widget(label, rng.choice(SETTINGS[page][label])))
            owner_ids = set(re.findall(rb"user(\d+)x", client.received))
            if client.errors or owner_ids != {b"%d" % self.index}:
                raise AssertionError(f"Session {self.index}: errors {client.errors}, column owners {owner_ids}.")
        return latencies


def _create_user(index: int) -> SimulatedUser:
    frame = generate_numeric_table(20_000, 20, index).rename(columns=lambda name: name.replace("x", f"user{index}x"))
    return SimulatedUser(index, encode_csv(frame), fs.stepwise(fs.prepare(frame, "y")).summary)


def _run_heavy_sweeps(server_url: str) -> list[float]:
    client, latencies, deadline = (
        WebSocketClient(server_url, "stepwise"),
        list[float](),
        time.monotonic() + DURATION_SECONDS,
    )
    content = encode_csv(generate_numeric_table(20_000, 29))
    while time.monotonic() < deadline:
        # A new upload, so that no sweep is cached.
        client.upload_file(f"heavy{len(latencies)}.csv", content)
        client.set_widget("Target", "y")
        client.navigate_to("k-best")
        client.set_widget("Range of k", (1, 29))
        latencies.append(client.set_widget("Degree", 3))
        # The next upload inherits the settings, and would run the sweep before it is timed.
        client.set_widget("Degree", 1)
    client.close()
    return latencies


def _measure_latency(server_url: str, users: list[SimulatedUser], with_heavy_sweep: bool) -> Iterator[list[str]]:
    with ThreadPoolExecutor(SESSION_COUNT + 1) as pool:
        start_time = time.perf_counter()
        clients = list(pool.map(lambda user: user.open_session(server_url), users))
        startup_seconds = time.perf_counter() - start_time
        sweep_future = pool.submit(_run_heavy_sweeps, server_url) if with_heavy_sweep else None
        latencies = np.concatenate(list(pool.map(SimulatedUser.run_interactions, users, clients)))
    for client in clients:
        client.close()
    median, p95, maximum = map(format_duration, np.quantile(latencies, [0.5, 0.95, 1]))
    result = (
        f"{np.mean(latencies <= 1):.1%} of {len(latencies):,} within 1 s; median {median}, 95% {p95}, worst {maximum}"
    )
    if sweep_future is None:
        yield [f"{SESSION_COUNT} concurrent uploads, until the last result", format_duration(startup_seconds)]
        yield ["Redraws", result]
    else:
        yield [
            f"Redraws, while one more session runs sweeps of {format_duration(np.median(sweep_future.result()))} each",
            result,
        ]


def _measure_memory(server_url: str, users: list[SimulatedUser], server: psutil.Process) -> Iterator[list[str]]:
    idle_mb, memory_samples = measure_resident_mb(server), []
    clients = [WebSocketClient(server_url, "stepwise") for _ in users]
    for upload_index in range(1, UPLOAD_COUNT + 1):
        client = clients[upload_index % SESSION_COUNT]
        client.upload_file(f"upload{upload_index}.csv", users[upload_index % (SESSION_COUNT - 1)].content)
        client.set_widget("Target", "y")
        client.navigate_to(list(SETTINGS)[upload_index % len(SETTINGS)])
        if upload_index % 50 == 0:
            memory_samples.append(f"{measure_resident_mb(server):.0f}")
    yield ["Memory of the idle server", f"{idle_mb:.0f} MB"]
    yield [f"After each 50 of {UPLOAD_COUNT} uploads by {SESSION_COUNT} sessions", f"{', '.join(memory_samples)} MB"]
    for client in clients:
        client.close()
    time.sleep(SESSION_EXPIRY_SECONDS)
    yield [f"{SESSION_EXPIRY_SECONDS} s after all sessions close", f"{measure_resident_mb(server):.0f} MB"]


def generate_rows(parts: list[str]) -> Iterator[list[str]]:
    users = [_create_user(index) for index in range(SESSION_COUNT)]
    for part in parts:
        with run_server(FEATSEL_RETENTION_MINUTES="2") as (server_url, server):
            for page in SETTINGS:
                WebSocketClient(server_url, page).close()
            if part == "memory":
                yield from _measure_memory(server_url, users, psutil.Process(server.pid))
            else:
                yield from _measure_latency(server_url, users, with_heavy_sweep=False)
                yield from _measure_latency(server_url, users, with_heavy_sweep=True)
