"""Sections and their blocks, which the Streamlit, HTML and workbook renderers share.

All text is plain; each renderer escapes it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd
lazy import plotly.graph_objects as go

from featsel_core.base.errors import InputError
from featsel_core.presentation.headings import Heading
from featsel_core.runtime.context import ExecutionContext

type FigureFactory = Callable[[], go.Figure]


@dataclass(frozen=True, eq=False, kw_only=True)
class Block:
    # The block shows individual rows of the user's table. Pages render it; exports omit it.
    has_row_data: bool = False


@dataclass(frozen=True, eq=False)
class TextBlock(Block):
    text: str
    # "answer" is the sentence that a page opens on; "aside" is a caption.
    kind: Literal["answer", "plain", "aside", "warning"] = "plain"


@dataclass(frozen=True, eq=False)
class ErrorBlock(Block):
    """Replaces the blocks whose computation raised an InputError."""

    reason: str
    # The title of the section that failed; empty if the whole method failed.
    title: str = ""

    @property
    def text(self) -> str:
        return f"{self.title}: not available. {self.reason}" if self.title else f"Could not be run. {self.reason}"


@dataclass(frozen=True, eq=False)
class NotesBlock(Block):
    """A bulleted list, such as formatted diagnostics. An empty one is not rendered."""

    sentences: Sequence[str]
    title: str = ""


@dataclass(frozen=True, eq=False)
class NamesBlock(Block):
    title: str
    names: Sequence[str]


@dataclass(frozen=True, eq=False)
class ChartBlock(Block):
    title: str
    create_figure: FigureFactory
    caption: str = ""
    # On a page, the widget key and the suffix of the download's file name. Default: `title` in lower case.
    name: str = ""


@dataclass(frozen=True, eq=False)
class TableBlock(Block):
    """`title` also names the worksheet: it must be unique, at most 31 characters long, and never the user's text."""

    title: str
    frame: pd.DataFrame
    caption: str = ""
    # By column of `frame`: its Heading, or a str that replaces the title of its shared Heading.
    headings: Mapping[str, Heading | str] = frozendict()
    # Columns that pages and the HTML report omit.
    workbook_only: Sequence[str] = ()
    # Further columns that the HTML report omits, to fit a printed page.
    omitted_from_report: Sequence[str] = ()
    max_report_rows: int = 100
    # A page shows only the CSV button, and the HTML report nothing. The workbook has the table.
    download_only: bool = False
    # The columns are named after the user's classes or variables, so no Heading applies.
    has_user_headings: bool = False
    # As `ChartBlock.name`.
    name: str = ""

    def get_display_headings(self) -> Mapping[str, Heading | str]:
        if self.has_user_headings:
            return {str(column): Heading(str(column), None) for column in self.frame.columns}
        return self.headings


@dataclass(frozen=True, eq=False)
class Section:
    """A titled group of blocks, such as one tab of a page. Nothing is computed until `build_blocks` is called."""

    title: str
    # Usually a generator function. It may raise InputError.
    generate_blocks: Callable[[ExecutionContext], Iterable[Block]]

    def build_blocks(self, context: ExecutionContext) -> list[Block]:
        """Return the blocks. An InputError ends the list with an ErrorBlock."""
        blocks: list[Block] = []
        try:
            for block in self.generate_blocks(context):
                blocks.append(block)
        except InputError as error:
            blocks.append(ErrorBlock(str(error), self.title))
        return blocks
