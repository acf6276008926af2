"""Classification of a single cell as missing, number, date, annotated number or text."""

from collections.abc import Iterable
from typing import Literal

from featsel_core.base.formatting import format_names, quote_name
from featsel_core.io.dtypes.annotations import match_annotated_number
from featsel_core.io.dtypes.date_format import match_date_format
from featsel_core.io.dtypes.dictionary import PADDING
from featsel_core.io.dtypes.missing_markers import ALL_MARKERS
from featsel_core.io.dtypes.number_format import match_number_format

type CellKind = Literal["missing", "number", "date", "annotated", "text"]
type Rows = list[list[str]]

_MAX_EXCERPT_LENGTH = 60


def strip_cell(cell: str) -> str:
    return cell.strip(PADDING)


def classify_cell(cell: str) -> CellKind:
    cell = strip_cell(cell)
    if cell.casefold() in ALL_MARKERS:
        return "missing"
    if match_date_format(cell):
        return "date"
    # “2020 sales” may be a name and “1 estimated” a footnote. Only a whole column can identify the word as a unit.
    number_format = match_number_format(cell)
    if number_format and not number_format.has_word_suffix:
        return "number"
    # “<18” may be a name or a value, so an annotated number is evidence of neither.
    annotated = match_annotated_number(cell)
    return "annotated" if annotated and not annotated.may_be_code else "text"


def is_number_or_date(cell: str) -> bool:
    return classify_cell(cell) in ("number", "date")


def get_nonblank_cells(row: list[str]) -> list[str]:
    return [text for cell in row if (text := strip_cell(cell))]


def truncate_text(text: str) -> str:
    return text[:_MAX_EXCERPT_LENGTH] + ("…" if len(text) > _MAX_EXCERPT_LENGTH else "")


def format_excerpt(cells: list[str]) -> str:
    """Join `cells` with single spaces, truncate the result, and quote it."""
    return quote_name(truncate_text(" ".join(" ".join(cells).split())))


def format_truncated_names(names: Iterable[str]) -> str:
    return format_names(map(truncate_text, names))
