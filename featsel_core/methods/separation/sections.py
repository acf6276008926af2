"""The blocks that the Separation page and the exports share."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
lazy import plotly.graph_objects as go

from featsel_core.methods.separation.charts import MAX_BARS, plot_class_heatmap, plot_distances
from featsel_core.methods.separation.distribution_charts import SCALE_AXIS_TITLES, HistogramPanel, plot_histograms
from featsel_core.methods.separation.histograms import compute_histograms
from featsel_core.methods.separation.redundancy import describe_redundant_pairs, find_redundant_pairs
from featsel_core.methods.separation.result import SeparationResult
from featsel_core.methods.separation.run import compute_separation
from featsel_core.methods.separation.settings import Scale, SeparationSettings
from featsel_core.presentation.blocks import Block, ChartBlock, NamesBlock, NotesBlock, Section, TableBlock, TextBlock
from featsel_core.presentation.headings import Heading, create_decimal_formatter
from featsel_core.runtime.context import DEFAULT_CONTEXT, ExecutionContext
from featsel_core.study.study import Study

EXPORTED_HISTOGRAM_COUNT = 8
MAX_LISTED_HISTOGRAMS = 24
HEADINGS = frozendict(
    chance=Heading("Chance level", create_decimal_formatter(3), "What unrelated classes could give this column."),
    band=Heading("Band", None),
)


def build_sections(study: Study, result: SeparationResult) -> list[Section]:
    def generate_overview(_context: ExecutionContext) -> Iterator[Block]:
        yield TextBlock(result.summary, "answer")
        yield NamesBlock("Selected", result.selected())
        yield build_distance_chart(result)
        yield build_notes(study, result)
        yield build_histogram_chart(study, result, result.table.head(EXPORTED_HISTOGRAM_COUNT))

    return [Section("Separation", generate_overview), *build_class_sections(result), build_table_section(result)]


def build_distance_chart(
    result: SeparationResult, highlight: Collection[str] = (), max_bars: int = MAX_BARS
) -> ChartBlock:
    feature_count = len(result.features)
    caption = f"The {max_bars} largest distances of {feature_count:,}." if feature_count > max_bars else ""
    create_figure = partial(plot_distances, result, highlight, max_bars)
    return ChartBlock("Distance between the classes", create_figure, caption, name="separation")


def build_notes(study: Study, result: SeparationResult) -> NotesBlock:
    redundancy_note = describe_redundant_pairs(find_redundant_pairs(study.observed, result.selected()))
    return NotesBlock(list(filter(None, [redundancy_note, *result.notes])))


def build_histogram_chart(
    study: Study,
    result: SeparationResult,
    table_rows: pd.DataFrame,
    highlight: Collection[str] = (),
    scale: Scale | None = None,
    context: ExecutionContext = DEFAULT_CONTEXT,
) -> ChartBlock:
    """One panel for each of `table_rows`, a slice of `result.table`. `context` is used when the figure is created."""

    def create_figure() -> go.Figure:
        names, partition = list(table_rows["column"]), result.partition
        histograms = compute_histograms(study.observed, names, partition, scale, context)
        panels = [
            HistogramPanel(name, histogram, partition.names.index(level), distance, is_highlighted=name in highlight)
            for name, histogram, level, distance in zip(
                names, histograms, table_rows["class"], table_rows["distance"], strict=True
            )
        ]
        return plot_histograms(panels, partition)

    caption = "Each class is drawn with the same area, so a rare one stays visible."
    if scale:
        caption += f" Across: {SCALE_AXIS_TITLES[scale].lower()}."
    return ChartBlock("The classes in the leading columns", create_figure, caption, name="class-overlays")


def build_overlay_section(study: Study, settings: SeparationSettings, names: Sequence[str]) -> Section:
    """Return the overlays of the first MAX_LISTED_HISTOGRAMS of `names`, which are features of `study`, in order."""

    def generate_blocks(context: ExecutionContext) -> Iterator[Block]:
        if not (shown_names := list(names[:MAX_LISTED_HISTOGRAMS])):
            return
        # All features, so that each panel has the same class as on the Separation page.
        result = compute_separation(study.observed, study.require_features(), settings, context)
        chart = build_histogram_chart(study, result, result.table.set_index("column").loc[shown_names].reset_index())
        overflow = f" The first {len(shown_names)} of {len(names):,} are drawn." * (len(names) > len(shown_names))
        yield replace(
            chart,
            title="The classes in the selected columns",
            caption=chart.caption + overflow,
            name="selection-overlays",
        )
        yield NotesBlock(result.partition.notes)

    return Section("Overlays", generate_blocks)


def build_class_sections(result: SeparationResult) -> list[Section]:
    """Return one section for a multiclass target, and none for a binary one."""

    def generate_blocks(_context: ExecutionContext) -> Iterator[Block]:
        caption = "Each class against the rest. An asterisk marks a distance that beats chance."
        yield ChartBlock("Columns by classes", partial(plot_class_heatmap, result), caption, name="columns-by-classes")
        frame = result.by_class.reset_index(names="Column", allow_duplicates=True)
        yield TableBlock(
            "Distances by class", frame, download_only=True, has_user_headings=True, name="distances-by-class"
        )

    return [Section("Classes", generate_blocks)] if result.partition.is_multiclass else []


def build_table_section(result: SeparationResult) -> Section:
    workbook_only = () if result.partition.is_multiclass else ("class",)
    return Section(
        "Table",
        lambda _context: [TableBlock("Distances", result.table, headings=HEADINGS, workbook_only=workbook_only)],
    )
