"""Titles and number formats for the columns of result tables."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from featsel_core.base.formatting import BLANK, format_number, format_p_value


class Heading(NamedTuple):
    title: str
    formatter: Callable[[float], str] | None = format_number
    help: str | None = None
    # In pixels, for a column in which a few cells are far longer than the rest.
    width: int | None = None


def create_decimal_formatter(decimals: int, sign: str = "-") -> Callable[[float], str]:
    return lambda value: BLANK if pd.isna(value) else f"{value:{sign},.{decimals}f}".replace("inf", "∞")


# Columns that several packages use. A package passes the headings of its other columns as `overrides`.
HEADINGS = frozendict(
    {
        "variable": Heading("Variable", None),
        "variables": Heading("Variables", None),
        "term": Heading("Term", None),
        "chosen": Heading("Chosen", None),
        "row": Heading("Row", None),
        "df": Heading(
            "df", create_decimal_formatter(0), "Degrees of freedom: the coefficients that the variable brings."
        ),
        "statistic": Heading("Statistic"),
        "log10_p": Heading("p-value", format_p_value),
        "r2": Heading("R²", create_decimal_formatter(4)),
        "adj_r2": Heading("Adjusted R²", create_decimal_formatter(4), "R² less a charge for each term."),
        "aic": Heading("AIC", create_decimal_formatter(1)),
        "bic": Heading("BIC", create_decimal_formatter(1)),
        "column": Heading("Column", None),
        "class": Heading("Class", None),
        "distance": Heading("Distance", create_decimal_formatter(3)),
        "rows": Heading("Rows", create_decimal_formatter(0), "The rows in which the column has a value."),
        "method": Heading("Method", None),
        "score": Heading("Cross-validated score", create_decimal_formatter(4)),
    }
)
# An export has both the p-value and its logarithm.
_EXPORT_TITLES = frozendict(p_value="p-value", log10_p="log10 of p-value")


def get_heading(column: str, overrides: Mapping[str, Heading | str]) -> Heading:
    """A str in `overrides` replaces only the title. An unknown column keeps its name and has no formatter."""
    shared = HEADINGS.get(column) or Heading(column, None)
    override = overrides.get(column, shared)
    return shared._replace(title=override) if isinstance(override, str) else override


def get_export_title(column: str, /, **overrides: Heading | str) -> str:
    if column in _EXPORT_TITLES and column not in overrides:
        return _EXPORT_TITLES[column]
    return get_heading(column, overrides).title


def label_for_export(table: pd.DataFrame, /, **overrides: Heading | str) -> pd.DataFrame:
    """Return `table` with titles as column labels. Its columns must not be named by the user."""
    return table.rename(columns=lambda column: get_export_title(column, **overrides))


def label_for_display(
    table: pd.DataFrame, /, **overrides: Heading | str
) -> tuple[pd.DataFrame, dict[str, Callable[[Any], str]]]:
    """Return `table` with titles as column labels, and the formatters by title. Values stay numeric, for sorting.

    `p_value` is dropped if `log10_p` is present, because the logarithm does not underflow.
    """
    if {"p_value", "log10_p"} <= set(table.columns):
        table = table.drop(columns="p_value")
    headings = [get_heading(column, overrides) for column in table.columns]
    formatters = {heading.title: heading.formatter for heading in headings if heading.formatter}
    return table.set_axis([heading.title for heading in headings], axis="columns"), formatters
