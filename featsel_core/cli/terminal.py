"""Messages and progress on standard error."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from featsel_core.runtime.context import Progress


def print_message(message: str) -> None:
    print("featsel:", _replace_control_characters(message), file=sys.stderr)


@contextmanager
def show_progress_line() -> Iterator[Progress]:
    """Show progress on one line that is overwritten and finally erased, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    current_line, max_fraction = "", 0.0

    def write_line(line: str) -> None:
        nonlocal current_line
        if line != current_line:
            print(f"\r{line.ljust(len(current_line))}\r", end="", file=sys.stderr, flush=True)
            current_line = line

    def report_progress(fraction: float, message: str) -> None:
        nonlocal max_fraction
        max_fraction = max(max_fraction, fraction)
        line = f"{max_fraction:4.0%} {_replace_control_characters(message)}"
        write_line(line[: shutil.get_terminal_size().columns - 1])

    try:
        yield report_progress
    finally:
        write_line("")


def _replace_control_characters(text: str) -> str:
    """A column name can contain a line break or a terminal escape sequence."""
    return "".join(char if char.isprintable() else " " for char in text)
