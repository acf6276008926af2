"""The tabs of a fitted model: its coefficients and its checks."""

from itertools import batched

import streamlit as st

from featsel_core.methods.stepwise import model_sections
from featsel_core.methods.stepwise.fitted_model import FittedModel
from featsel_core.methods.stepwise.standard_errors import COVARIANCE_NAMES, CovarianceType
from featsel_core.presentation.blocks import ChartBlock, ErrorBlock
from pages.shared import controls, ui


def render_checks(result: FittedModel) -> None:
    first_block, *blocks = ui.build_blocks(model_sections.build_checks_section(result), result)
    ui.render_block(first_block)
    chart_blocks = [block for block in blocks if isinstance(block, ChartBlock)]
    for pair in batched(chart_blocks, 2, strict=False):
        for column, chart_block in zip(st.columns(2), pair, strict=False):
            with column:
                ui.render_block(chart_block, show_title=True)
    for block in blocks[len(chart_blocks) :]:
        ui.render_block(block, show_title=True)


def render_final_model(result: FittedModel) -> None:
    errors = _render_standard_error_choice(result)
    blocks = ui.build_blocks(model_sections.build_final_model_section(result, errors), (result, errors))
    for block in blocks:
        ui.render_block(block, show_title=len(blocks) > 1)
    if not isinstance(blocks[-1], ErrorBlock):
        ui.create_scroll_container(result.equation).code(result.equation, language=None, wrap_lines=True)


def _render_standard_error_choice(result: FittedModel) -> CovarianceType:
    covariance_types = result.covariance_types
    if len(covariance_types) == 1:
        return covariance_types[0]
    errors = controls.render_view_option(
        st.radio,
        "Standard errors",
        # The key includes the options, so that a choice made for independent rows never carries over to dependent ones.
        f"standard errors:{','.join(covariance_types)}",
        options=covariance_types,
        format_func=COVARIANCE_NAMES.get,
        horizontal=True,
        help="HC3 allows for errors of unequal size, cluster-robust errors for rows of one group, and Newey–West's for "
        "autocorrelation; prewhitening helps when that is strong.",
    )
    if covariance_types[0] != "usual" and errors in ("usual", "HC3"):
        ui.render_warning("These standard errors assume independent rows, and these rows are not independent.")
    return errors
