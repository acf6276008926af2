"""The HTML renderer. The report is one self-contained file that makes no network request."""

import base64
import hashlib
import math
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from plotly.offline import get_plotlyjs

from featsel_core.base.formatting import BLANK, format_number, format_p_value
from featsel_core.export.analysis import Analysis
from featsel_core.export.chapters import build_chapters
from featsel_core.presentation.blocks import (
    Block,
    ChartBlock,
    ErrorBlock,
    NamesBlock,
    NotesBlock,
    TableBlock,
    TextBlock,
)
from featsel_core.presentation.headings import label_for_display
from featsel_core.runtime.context import Progress, create_context

MAX_NAMES = 200


def report_html(analysis: Analysis, *, progress: Progress = None) -> str:
    """Return the verdict, the data summary, each method's results and the caveats. No row of the table is included."""
    chapters = build_chapters(analysis, create_context(progress))
    scripts = [get_plotlyjs(), _read_asset("report.js")]
    # The Content-Security-Policy allows only scripts with these hashes.
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.from_string(_read_asset("report.html")).render(
        target=analysis.study.target.label,
        name=analysis.name,
        version=version("featsel"),
        chapters=chapters,
        render_block=partial(_render_block, environment.from_string(_read_asset("blocks.html")).module),
        style=_read_asset("report.css"),
        scripts=scripts,
        hashes=hashes,
    )


def _read_asset(name: str) -> str:
    return (files("featsel_core.export") / "assets" / name).read_text("utf-8")


def _render_block(macros: Any, block: Block) -> str:
    match block:
        case TextBlock():
            return macros.render_text(block.text, block.kind) if block.text else ""
        case ErrorBlock():
            return macros.render_text(block.text, "aside" if block.title else "warning")
        case NotesBlock():
            return macros.render_notes(block.title, block.sentences) if block.sentences else ""
        case NamesBlock():
            return macros.render_names(block.title, block.names[:MAX_NAMES], len(block.names))
        case ChartBlock():
            return macros.render_chart(block.title, block.create_figure().to_json(), block.caption)
        case TableBlock():
            return "" if block.download_only or block.frame.empty else _render_table(macros, block)
    raise TypeError(f"No HTML renderer for {type(block).__name__}.")


def _render_table(macros: Any, block: TableBlock) -> str:
    frame = block.frame.drop(columns=[*block.workbook_only, *block.omitted_from_report]).head(block.max_report_rows)
    labelled, formatters = label_for_display(frame, **block.get_display_headings())
    formatters.setdefault("p-value", _format_linear_p_value)
    columns = [_format_cells(column, formatters.get(str(title))) for title, column in labelled.items()]
    return macros.render_table(
        block.title,
        headings=list(labelled.columns),
        is_numeric=[dtype.kind in "iuf" for dtype in labelled.dtypes],
        rows=list(zip(*columns, strict=True)),
        total_row_count=len(block.frame),
        caption=block.caption,
    )


def _format_linear_p_value(value: float) -> str:
    return format_p_value(math.log10(value) if value else -math.inf)


def _format_cells(column: pd.Series, formatter: Callable[[Any], str] | None) -> list[str]:
    if column.dtype == np.bool_:
        return ["yes" if value else "no" for value in column]
    formatter = formatter or {"f": format_number, "i": "{:,}".format}.get(column.dtype.kind, str)
    return [BLANK if pd.isna(value) else formatter(value) for value in column]
