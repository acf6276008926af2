"""The Streamlit renderer of sections and blocks. Every function takes plain text and escapes it."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import PurePath
from typing import TypeGuard

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from featsel_core.base.errors import InputError
from featsel_core.export.csv_writer import csv_bytes
from featsel_core.presentation.blocks import (
    Block,
    ChartBlock,
    ErrorBlock,
    NamesBlock,
    NotesBlock,
    Section,
    TableBlock,
    TextBlock,
)
from featsel_core.presentation.chart_size import WIDE_CHART_WIDTH
from featsel_core.presentation.headings import Heading, get_heading, label_for_display, label_for_export
from featsel_core.runtime.context import create_context
from featsel_core.study.study import Study
from pages.shared import state
from pages.shared.escaping import escape_markdown
from pages.shared.progress import show_progress

ROW_HEIGHT = 30
_CHART_BUTTONS = [["toImage", "zoom2d", "pan2d", "resetScale2d"]]
_MAX_STEM_LENGTH = 60
_MAX_UNSCROLLED_LENGTH = 1000
_SCROLL_HEIGHT_PIXELS = 170


def render_section(section: Section, cache_key: Hashable = None, show_titles: bool = False) -> None:
    for block in build_blocks(section, cache_key):
        render_block(block, show_titles)


def build_blocks(section: Section, cache_key: Hashable = None) -> list[Block]:
    """Build under a progress bar. `cache_key`, unless None, must cover every input of `section`."""
    with show_progress() as progress:
        context = create_context(progress)
        if cache_key is None:
            return section.build_blocks(context)
        return state.get_workspace().cache.get_or_compute(
            f"section:{section.title}", cache_key, lambda: section.build_blocks(context), max_entries=3
        )


def render_block(block: Block, show_title: bool = False) -> None:
    if show_title and _has_visible_title(block):
        st.markdown(f"**{escape_markdown(block.title)}**")
    match block:
        case TextBlock():
            renderers: dict[str, Callable[[str], None]] = {
                "answer": render_answer,
                "plain": render_text,
                "aside": render_caption,
                "warning": render_warning,
            }
            renderers[block.kind](block.text)
        case ErrorBlock():
            render_error(block.reason)
        case NotesBlock():
            render_notes(block.sentences)
        case NamesBlock():
            render_names(block.title, block.names)
        case ChartBlock():
            with catch_input_errors():
                render_chart(block.create_figure(), block.name or block.title.lower())
                render_caption(block.caption)
        case TableBlock():
            _render_table_block(block)
        case _:
            raise TypeError(f"No page renderer for {type(block).__name__}.")


def _has_visible_title(block: Block) -> TypeGuard[ChartBlock | TableBlock | NotesBlock]:
    match block:
        case TableBlock():
            return not block.download_only
        case NotesBlock():
            return bool(block.title and block.sentences)
    return isinstance(block, ChartBlock)


def _render_table_block(block: TableBlock) -> None:
    frame, name = block.frame.drop(columns=list(block.workbook_only)), block.name or block.title.lower()
    if block.download_only:
        render_csv_button(frame if block.has_user_headings else label_for_export(frame, **block.headings), name)
    else:
        render_table(frame, name, **block.get_display_headings())
        render_caption(block.caption)


def create_answer_container() -> DeltaGenerator:
    """Reserve two lines for the answer, so that the widgets below it do not move when it changes."""
    return st.container(key="answer-place", gap="xsmall")


def create_scroll_container(text: str) -> DeltaGenerator:
    """Return a container that scrolls if `text` is longer than _MAX_UNSCROLLED_LENGTH."""
    return st.container(height=_SCROLL_HEIGHT_PIXELS if len(text) > _MAX_UNSCROLLED_LENGTH else "content")


def render_answer(sentence: str) -> None:
    with st.container(key="answer"):
        st.markdown(escape_markdown(sentence))


def render_text(sentence: str) -> None:
    st.markdown(escape_markdown(sentence))


def render_caption(*sentences: str) -> None:
    if any(sentences):
        st.caption(escape_markdown(" ".join(sentences)))


def render_notes(sentences: Iterable[str]) -> None:
    if lines := [f"- {escape_markdown(sentence)}" for sentence in sentences]:
        st.markdown("\n".join(lines))


def render_names(title: str, columns: Iterable[str], max_count: int = 200) -> None:
    columns = list(columns)
    overflow = f" and {len(columns) - max_count:,} more" if len(columns) > max_count else ""
    joined = " · ".join(map(escape_markdown, columns[:max_count])) or "none"
    create_scroll_container(joined).markdown(f"**{escape_markdown(title)} ({len(columns):,}):** {joined}{overflow}")


def render_warning(sentence: str) -> None:
    st.warning(escape_markdown(sentence))


def render_error(sentence: str) -> None:
    st.error(escape_markdown(sentence))


@contextmanager
def catch_input_errors() -> Iterator[None]:
    """Render an InputError at the current position and continue with the rest of the page."""
    try:
        yield
    except InputError as error:
        render_error(str(error))


def render_saw_target_warnings(study: Study) -> None:
    for sentence in study.target_informed_warnings:
        render_warning(sentence)


def render_chart(figure: go.Figure, name: str, stem: str | None = None) -> None:
    """`name` is the widget key and the suffix of the downloaded image's file name."""
    config = {
        "modeBarButtons": _CHART_BUTTONS,
        "displaylogo": False,
        "toImageButtonOptions": {"filename": get_download_name(name, stem), "scale": 2},
    }
    key, min_width = state.get_widget_key(f"chart:{name}"), (figure.layout.meta or {}).get("min_width", 0)
    # STYLE sets the minimum width by the prefix of the container's key.
    size = "extra-wide" if min_width > WIDE_CHART_WIDTH else "wide"
    with st.container(key=f"{size}-chart-{key}") if min_width else nullcontext():
        st.plotly_chart(figure, key=key, config=config, height=figure.layout.height or "content")


def render_table(frame: pd.DataFrame, name: str, /, **overrides: Heading | str) -> None:
    """Render a sortable table and its CSV button. The CSV has unrounded values."""
    labelled, formatters = label_for_display(frame, **overrides)
    column_config = {
        heading.title: st.column_config.Column(help=heading.help, width=heading.width)
        for heading in (get_heading(column, overrides) for column in frame.columns)
        if heading.help or heading.width
    }
    for title in [title for title in formatters if _has_unsafe_number(labelled[title])]:
        labelled[title] = labelled[title].map(formatters.pop(title))
    styled = labelled.reset_index(drop=True).style.format(formatters)
    st.dataframe(styled, hide_index=True, column_config=column_config, placeholder="–", row_height=ROW_HEIGHT)
    render_csv_button(label_for_export(frame, **overrides), name)


def _has_unsafe_number(column: pd.Series) -> bool:
    """`st.dataframe` ignores the formatted text of a number beyond JavaScript's safe integers."""
    return column.dtype.kind == "f" and bool(column.abs().between(2**53, math.inf, inclusive="left").any())


def render_csv_button(frame: pd.DataFrame, name: str, stem: str | None = None) -> None:
    """The column labels of `frame` are written unchanged."""
    st.download_button(
        "Download as CSV",
        lambda: csv_bytes(frame),
        get_download_name(f"{name}.csv", stem),
        "text/csv",
        key=state.get_widget_key(f"download:{name}"),
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def get_download_name(suffix: str, stem: str | None = None) -> str:
    """`stem` defaults to the name of the open file or sample."""
    origin = state.get_workspace().origin
    stem = stem or (origin if isinstance(origin, str) else PurePath(origin.name).stem[:_MAX_STEM_LENGTH])
    return f"{stem}-{suffix.replace(' ', '-')}"
