"""The sweep's sections, shared by the K-best page and the exports."""

from collections.abc import Iterator
from functools import partial

from featsel_core.base.formatting import format_count
from featsel_core.methods.k_best.result import SweepResult
from featsel_core.presentation.blocks import Block, ChartBlock, NamesBlock, NotesBlock, Section, TableBlock, TextBlock
from featsel_core.presentation.headings import Heading, create_decimal_formatter
from featsel_core.runtime.context import ExecutionContext
lazy from featsel_core.methods.k_best.charts import plot_r2, plot_rmse

HEADINGS = frozendict(
    adds=Heading("Adds", None, "The variable that joins the model at this k."),
    terms=Heading("Terms", create_decimal_formatter(0), "The model's coefficients, apart from the intercept."),
    rmse=Heading("RMSE", help="Root mean squared error on the held-out rows."),
    mae=Heading("MAE", help="Mean absolute error on the held-out rows."),
    auc=Heading(
        "AUC", create_decimal_formatter(4), "The chance that a positive held-out row scores above a negative one."
    ),
    accuracy=Heading(
        "Accuracy", create_decimal_formatter(4), "The share of held-out rows whose own class scores highest."
    ),
    cv_rmse=Heading("CV RMSE", help="Cross-validated on the training rows; it chooses k."),
    cv_std_error=Heading("CV SE", help="The standard error of CV RMSE, from the folds' spread."),
)


def build_sweep_sections(result: SweepResult) -> list[Section]:
    return [
        Section("Selection", partial(_generate_selection_blocks, result)),
        build_score_section(result),
        Section("Ranking", partial(_generate_ranking_blocks, result)),
    ]


def build_chart_blocks(result: SweepResult) -> list[ChartBlock]:
    charts = [ChartBlock("Error by number of variables", partial(plot_rmse, result), name="rmse-by-k")]
    if result.scores["r2"].notna().any():
        charts.append(ChartBlock("R² by number of variables", partial(plot_r2, result), name="r2-by-k"))
    return charts


def build_warning_blocks(result: SweepResult) -> list[TextBlock]:
    return [TextBlock(note, "warning") for note in result.missing_score_notes]


def build_score_section(result: SweepResult) -> Section:
    return Section("Scores", partial(_generate_score_blocks, result))


def _generate_selection_blocks(result: SweepResult, _context: ExecutionContext) -> Iterator[Block]:
    yield TextBlock(result.summary, "answer")
    if result.best_k is not None:
        yield NamesBlock(f"Selected at k = {result.best_k}", result.selected())
    yield from build_chart_blocks(result)
    yield from build_warning_blocks(result)


def _generate_score_blocks(result: SweepResult, _context: ExecutionContext) -> Iterator[Block]:
    scores, ranking = result.scores, result.ranking
    scores.insert(1, "adds", [ranking[k - 1] for k in result.ks])
    caption = (
        f"The variables are ranked, and k is chosen, on {format_count(result.training_row_count, 'training row')}. "
        f"The scores other than CV come from {format_count(result.holdout_row_count, 'held-out row')}, "
        "which had no say in either."
    )
    yield TableBlock("K-best scores", scores, caption, headings=HEADINGS, name="k-best")
    yield NotesBlock(result.interpretation_notes)


def _generate_ranking_blocks(result: SweepResult, _context: ExecutionContext) -> Iterator[Block]:
    yield TableBlock("K-best ranking", result.log10_p.rename_axis("variable").reset_index(), download_only=True)
