"""The sections of nonlinear selection, shared by its page and the exports."""

from collections.abc import Iterator
from functools import partial
from itertools import batched

from featsel_core.base.formatting import format_names, quote_name
from featsel_core.families.registry import get_family
from featsel_core.methods.nonlinear import charts
from featsel_core.methods.nonlinear.effects import EffectCalculator
from featsel_core.methods.nonlinear.linear_comparison import compare_with_linear
from featsel_core.methods.nonlinear.result import NonlinearResult
from featsel_core.methods.nonlinear.shapes import find_shapes
from featsel_core.presentation import style
from featsel_core.presentation.blocks import Block, ChartBlock, NamesBlock, NotesBlock, Section, TableBlock, TextBlock
from featsel_core.presentation.headings import Heading, create_decimal_formatter
from featsel_core.runtime.context import ExecutionContext

CURVES_PER_CHART = 9
MAX_REPORTED_INTERACTIONS = 6
HEADINGS = frozendict(
    step=Heading("Step", None),
    df=Heading("df", create_decimal_formatter(0), "The coefficients of the term and of the lines that it brings."),
    gain=Heading("Gain", create_decimal_formatter(4)),
)


def build_sections(result: NonlinearResult) -> list[Section]:
    def generate_interactions(_context: ExecutionContext) -> Iterator[Block]:
        for pair in result.interactions[:MAX_REPORTED_INTERACTIONS]:
            yield build_interaction_chart(result, pair)
        yield NotesBlock([shape.sentence for shape in find_shapes(result, EffectCalculator(result))], "Simple formulas")

    return [
        Section("Answer", lambda _context: [TextBlock(result.summary, "answer")]),
        build_path_section(result),
        build_curve_section(result),
        Section("Interactions", generate_interactions),
        build_step_section(result),
    ]


def build_path_section(result: NonlinearResult) -> Section:
    def generate_blocks(context: ExecutionContext) -> Iterator[Block]:
        linear = compare_with_linear(result, EffectCalculator(result), context)
        caption = "The labels name the nonlinear steps. The dotted line is forward selection of straight lines."
        yield ChartBlock(
            "Fit after each term", partial(charts.plot_steps, result, linear.steps), caption, "nonlinear steps"
        )
        yield NamesBlock("Selected", result.selected)
        if missed := linear.reason_by_missed_name:
            yield TextBlock(f"Forward selection of straight lines misses {format_names(missed)}.")
            yield NotesBlock(list(missed.values()))
        elif result.names:
            yield TextBlock("Forward selection of straight lines finds each of these variables too.")
        yield NotesBlock(result.notes)

    return Section("Nonlinear path", generate_blocks)


def build_curve_section(result: NonlinearResult) -> Section:
    def generate_blocks(context: ExecutionContext) -> Iterator[Block]:
        effects, link_names = EffectCalculator(result), _get_link_names(result)
        caption = (
            "Each panel is one variable’s effect with the others at their average, and its pointwise 95% band, which "
            "ignores that the same rows chose the terms. Dots are the data in bins, less the other variables’ effects."
        )
        for batch in batched(range(len(result.names)), CURVES_PER_CHART, strict=False):
            context.report_progress(batch[0] / len(result.names), "Computing the curves")
            plot = partial(
                charts.plot_curves, list(map(effects.compute_curve, batch)), link_names, _get_axis_title(result)
            )
            is_last = batch[-1] == len(result.names) - 1
            yield ChartBlock(f"Curves {batch[0] + 1} to {batch[-1] + 1}", plot, caption * is_last)

    return Section("Curves", generate_blocks)


def build_interaction_chart(result: NonlinearResult, pair: tuple[str, str]) -> ChartBlock:
    surface = EffectCalculator(result).compute_surface([result.names.index(name) for name in pair])
    link_names = _get_link_names(result)
    caption = "The two variables’ joint effect. Combinations that the table lacks are extrapolated."
    if len(link_names) > 1:
        caption += f" It is drawn for the class that it moves most, {quote_name(link_names[surface.link_index])}."
    plot = partial(charts.plot_surface, surface, _get_axis_title(result))
    return ChartBlock(f"Interaction of {format_names(pair)}", plot, caption, "interaction")


def build_step_section(result: NonlinearResult) -> Section:
    caption = "A curve bends at a few knots, detail adds knots, × is a product of ranks, and a surface bends in both."
    headings: dict[str, Heading | str] = {**HEADINGS}
    if result.study.target_type != "numeric":
        headings |= {"r2": "Deviance explained", "adj_r2": "Adjusted"}
    return Section("Steps", lambda _context: [TableBlock("Nonlinear steps", result.steps, caption, headings)])


def _get_link_names(result: NonlinearResult) -> list[str]:
    return result.classes if len(result.fit.intercepts) > 1 else [result.study.target.label]


def _get_axis_title(result: NonlinearResult) -> str:
    target = result.study.target
    return get_family(target).link_template.format(style.format_label(target.label, 16))
