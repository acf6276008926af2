"""The `featsel` command. The subcommands are imported lazily, so `--help` does not load pandas or Streamlit."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from featsel_core.base.errors import InputError
from featsel_core.cli.terminal import print_message
lazy from featsel_core.cli.dashboard import start_dashboard
lazy from featsel_core.cli.report import write_report

EXIT_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        print_message(f"{message}. See `{self.prog} --help`.")
        self.exit(2)


def _add_prepare_arguments(parser: _Parser) -> None:
    """An option that is not given is absent from the result, so that a saved setting stays in force."""
    group = parser.add_argument_group("model", argument_default=argparse.SUPPRESS)
    group.add_argument("--target-type", choices=("auto", "numeric", "classes", "count"), help="default: auto")
    group.add_argument("--exposure", metavar="COLUMN", help="the time or size over which a count target was counted")
    group.add_argument("--group-by", metavar="COLUMN", help="equal values mark dependent rows (default: detected)")


def _create_dashboard_parser() -> _Parser:
    parser = _Parser(
        "featsel",
        description="Open the dashboard that shows which columns of a table matter.",
        epilog="To write a report with no browser: featsel report FILE --target COLUMN -o report.html",
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a table to open (default: a sample)")
    parser.add_argument("--target", metavar="COLUMN", help="the column that the others should explain")
    _add_prepare_arguments(parser)
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    parser.add_argument("--host", metavar="ADDRESS", help="the address to listen on (default: this machine only)")
    parser.add_argument("--public-url", metavar="URL", help="the address that visitors open, behind a reverse proxy")
    parser.add_argument("--version", action="version", version=f"featsel {version('featsel')}")
    return parser


def _create_report_parser() -> _Parser:
    parser = _Parser("featsel report", description="Run every method on a table, and write one HTML file.")
    parser.add_argument("file", type=Path, metavar="FILE", help="the table")
    parser.add_argument("--target", metavar="COLUMN", help="the column to explain (default: that of the settings)")
    _add_prepare_arguments(parser)
    parser.add_argument("--settings", type=Path, metavar="JSON", help="a settings file saved from the Export page")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="HTML", help="the report to write")
    parser.add_argument("--workbook", type=Path, metavar="XLSX", help="also write the result tables as a workbook")
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace an existing file that is not a report or workbook of featsel",
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if arguments[:1] == ["report"]:
            options = _create_report_parser().parse_args(arguments[1:])
            write_report(**vars(options))
        else:
            options = _create_dashboard_parser().parse_args(arguments)
            start_dashboard(**vars(options))
    except InputError as error:
        print_message(str(error))
        return 1
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return 0
