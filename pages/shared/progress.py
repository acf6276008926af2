"""The progress bar. Each update is also a point at which Streamlit can interrupt a stale run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from featsel_core.runtime.context import ExecutionContext
from pages.shared.escaping import escape_markdown

INITIAL_DELAY_SECONDS = 0.35
UPDATE_INTERVAL_SECONDS = 0.1


@contextmanager
def show_progress() -> Iterator[ExecutionContext]:
    """Yield a context that reports to a progress bar, which appears after INITIAL_DELAY_SECONDS."""
    placeholder = st.empty()
    first_update_at = next_update_at = time.monotonic() + INITIAL_DELAY_SECONDS

    def update_bar(fraction: float, message: str) -> None:
        nonlocal next_update_at
        if time.monotonic() >= next_update_at:
            placeholder.progress(min(max(float(fraction), 0.0), 1.0), escape_markdown(message or "Working") + " …")
            next_update_at = time.monotonic() + UPDATE_INTERVAL_SECONDS

    try:
        yield ExecutionContext(update_bar)
    finally:
        if next_update_at > first_update_at:
            placeholder.empty()
