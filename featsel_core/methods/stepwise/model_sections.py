"""The sections of a fitted model: its coefficients and its checks."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from featsel_core.base.formatting import format_number, format_percent, quote_name
from featsel_core.families.multiclass_checks import MulticlassChecks
from featsel_core.families.residual_checks import ResidualChecks
from featsel_core.methods.stepwise import ratio_charts
from featsel_core.methods.stepwise.check_charts import CHECK_PLOTS
from featsel_core.methods.stepwise.checks import check_model
from featsel_core.methods.stepwise.coefficients import get_reference_levels
from featsel_core.methods.stepwise.fitted_model import FittedModel
from featsel_core.methods.stepwise.ratios import (
    build_ratio_table,
    describe_largest_effect,
    format_ratio,
    get_comparable_ratios,
)
from featsel_core.methods.stepwise.robust import robust_coefficients
from featsel_core.methods.stepwise.standard_errors import COVARIANCE_NAMES, CovarianceType
from featsel_core.presentation.blocks import Block, ChartBlock, NotesBlock, Section, TableBlock, TextBlock
from featsel_core.presentation.headings import Heading, create_decimal_formatter
from featsel_core.runtime.context import ExecutionContext

HEADINGS = frozendict(
    estimate=Heading("Estimate"),
    std_error=Heading("Std. error"),
    ci_low=Heading("95% low"),
    ci_high=Heading("95% high"),
    standardized=Heading("Standardised", create_decimal_formatter(3)),
    vif=Heading("VIF", partial(format_number, digits=3), "Variance inflation; generalised for a categorical variable."),
    vif_per_df=Heading("VIF per df", partial(format_number, digits=3), "Above 10, the others nearly repeat it."),
    odds_ratio=Heading("Odds ratio"),
    odds_low=Heading("Odds, 95% low"),
    odds_high=Heading("Odds, 95% high"),
    rate_ratio=Heading("Rate ratio"),
    rate_low=Heading("Rate, 95% low"),
    rate_high=Heading("Rate, 95% high"),
    comparison=Heading("Comparison", None),
    low=Heading("95% low", format_ratio),
    high=Heading("95% high", format_ratio),
    scale=Heading("SD", help="The standard deviation of a numeric variable."),
    ratio_per_sd=Heading("Per SD", format_ratio, "The ratio for one standard deviation more."),
    low_per_sd=Heading("Per SD, 95% low", format_ratio),
    high_per_sd=Heading("Per SD, 95% high", format_ratio),
    recall=Heading("Recall", format_percent),
    actual=Heading("Actual"),
    fitted=Heading("Fitted"),
    standardized_residual=Heading("Standardised residual", create_decimal_formatter(2)),
    leverage=Heading("Leverage", create_decimal_formatter(3)),
    cooks_distance=Heading("Cook's distance", create_decimal_formatter(3)),
)


def build_selection_sections(result: FittedModel) -> list[Section]:
    return [build_final_model_section(result), build_checks_section(result)]


def build_final_model_section(result: FittedModel, errors: CovarianceType | None = None) -> Section:
    """`errors` defaults to the type of `result.coefficients`."""
    covariance_type = errors or result.covariance_types[0]

    def generate_blocks(context: ExecutionContext) -> Iterator[Block]:
        coefficients = robust_coefficients(result, covariance_type, context)
        if result.family.ratio_prefix and len(result.final_fit.terms):
            yield from _generate_ratio_blocks(result, coefficients)
        yield _build_coefficient_block(result, coefficients, covariance_type, context)

    return Section("Final model", generate_blocks)


def _generate_ratio_blocks(result: FittedModel, coefficients: pd.DataFrame) -> Iterator[Block]:
    ratios, name = build_ratio_table(result, coefficients), f"{result.family.ratio_prefix} ratio".capitalize()
    if sentence := describe_largest_effect(result, ratios):
        yield TextBlock(sentence)
    reference = ""
    if result.estimates.classes:
        reference = f" Each class is measured against {quote_name(result.estimates.reference_class)}."
    if count := len(get_comparable_ratios(ratios)):
        caption = f"Numeric variables are per standard deviation (SD), and bars are 95% intervals.{reference}"
        if count > ratio_charts.MAX_ROWS:
            caption += f" The largest {ratio_charts.MAX_ROWS} of {count:,} are drawn."
        yield ChartBlock(
            f"{name}s with their intervals", partial(ratio_charts.plot_ratios, ratios, name), caption, "forest plot"
        )
        yield TableBlock(
            f"{name}s",
            ratios,
            "A ratio of 1 is no effect.",
            {**HEADINGS, "ratio": Heading(name, format_ratio)},
            workbook_only=["low_per_sd", "high_per_sd"],
        )


def _build_coefficient_block(
    result: FittedModel, coefficients: pd.DataFrame, errors: CovarianceType, context: ExecutionContext
) -> TableBlock:
    estimates, prefix = result.compute_estimates(errors, context), result.family.ratio_prefix
    sentences = [
        f"Standard errors: {COVARIANCE_NAMES[errors]}, on {result.view.splitter.describe_rows(result.view)}."
        * (errors != "usual"),
        "These p-values are too small and the intervals too narrow, because the same rows chose the model.",
        "A VIF above 10 (per df, for a categorical variable) says that the others nearly repeat this one.",
    ]
    if estimates.classes:
        sentences.append(f"The model is multinomial logistic, against {quote_name(estimates.reference_class)}.")
    if coefficients["estimate"].isna().any():
        sentences.append("A blank coefficient has no finite estimate, because the target's values are separated.")
    if references := get_reference_levels(result.view, result.selected):
        levels = "; ".join(f"{quote_name(level)} for {quote_name(name)}" for name, level in references.items())
        sentences.append(f"Reference levels: {levels}. A level's VIF is its whole column's generalised one.")
    return TableBlock(
        "Final model",
        coefficients.reset_index(),
        " ".join(filter(None, sentences)),
        {**HEADINGS, "statistic": "z" if estimates.df_residual is None else "t"},
        workbook_only=["variable", *(f"{prefix}_{suffix}" for suffix in ("ratio", "low", "high") if prefix)],
        name="coefficients",
    )


def build_checks_section(result: FittedModel) -> Section:
    def generate_blocks(context: ExecutionContext) -> Iterator[Block]:
        checks = check_model(result, context)
        yield NotesBlock(checks.notes, "Checks")
        for title, plot, has_row_data in CHECK_PLOTS[type(checks)]:
            yield ChartBlock(title, partial(plot, checks), has_row_data=has_row_data)
        if generate_tables := _CHECK_TABLES.get(type(checks)):
            yield from generate_tables(checks)

    return Section("Checks", generate_blocks)


def _generate_influence_tables(checks: ResidualChecks) -> Iterator[TableBlock]:
    title = "The most influential rows"
    yield TableBlock(title, checks.influential, headings=HEADINGS, name="influential rows", has_row_data=True)


def _generate_confusion_tables(checks: MulticlassChecks) -> Iterator[TableBlock]:
    recall = pd.DataFrame({"rows": checks.confusion.sum(axis="columns"), "recall": checks.recall})
    headings = {**HEADINGS, "rows": Heading("Rows", create_decimal_formatter(0))}
    yield TableBlock("Recall", recall.reset_index(names="class"), headings=headings)
    confusion = checks.confusion.add_prefix("Predicted ").reset_index(names="Actual")
    yield TableBlock("Confusion counts", confusion, download_only=True, has_user_headings=True)


_CHECK_TABLES: frozendict[type, Callable[[Any], Iterator[TableBlock]]] = frozendict(
    {ResidualChecks: _generate_influence_tables, MulticlassChecks: _generate_confusion_tables}
)
