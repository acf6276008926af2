"""Suggestions on how to model the target."""

import re
from collections.abc import Iterator

import numpy as np

from featsel_core.base.formatting import format_number, quote_name
from featsel_core.profiling.association import MAX_SAMPLE_ROWS
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.suggestion import Suggestion
from featsel_core.study.roles import normalize_name
from featsel_core.study.study import Study

MIN_SKEWNESS = 1.0

_EXPOSURE_NAME = re.compile(r"(.* )?(exposure|population|(person|policy|patient) ?(years|days)|at risk)( .*)?")


def suggest_target_changes(profiler: ColumnProfiler) -> Iterator[Suggestion]:
    if (study := profiler.study) is None or profiler.get_summary(study.target.name).sentinel is not None:
        return
    if study.target_type == "count":
        yield from _suggest_exposure(profiler, study)
    elif study.target_type == "numeric" and not study.settings.log_target and study.target.response.values.min() >= 0:
        values = profiler.get_row_sample(MAX_SAMPLE_ROWS).take_values(study.complete.response.values)
        yield from _suggest_count(study, values)
        yield from _suggest_logarithm(study, values)


def _suggest_count(study: Study, values: np.ndarray) -> Iterator[Suggestion]:
    if any(diagnostic.code == "count_suggested" for diagnostic in study.target.diagnostics):
        text = (
            f"The target {quote_name(study.target.name)} looks like a count, with a mean of "
            f"{format_number(values.mean())}. Poisson regression gives rate ratios and never predicts below 0."
        )
        yield Suggestion(text, "Model as a count", {"target_type": "count"})


def _suggest_exposure(profiler: ColumnProfiler, study: Study) -> Iterator[Suggestion]:
    settings = study.settings
    if settings.exposure is not None:
        return
    for name in study.numeric_features:
        is_free = name in study.source and name not in (*settings.lock, *settings.include)
        if is_free and _EXPOSURE_NAME.fullmatch(normalize_name(name)) and profiler.get_summary(name).minimum > 0:
            text = f"Is the count proportional to {quote_name(name)}? Then the models should explain the rate."
            yield Suggestion(text, "Use as the exposure", {"exposure": name})


def _suggest_logarithm(study: Study, values: np.ndarray) -> Iterator[Suggestion]:
    response = study.target.response
    if response.find_distinct_values(10) is not None:
        return
    skewness = _compute_skewness(values)
    log_skewness = _compute_skewness(np.log(values) if response.values.min() > 0 else np.log1p(values))
    if skewness > MIN_SKEWNESS and abs(log_skewness) < skewness / 2:
        text = (
            f"The target {quote_name(study.target.name)} has a long tail: its skewness is "
            f"{format_number(skewness, 2)}, and that of its logarithm {format_number(log_skewness, 2)}."
        )
        yield Suggestion(text, "Use the logarithm", {"log_target": True})


def _compute_skewness(values: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        centered = values - values.mean()
        return float(np.mean(centered * centered * centered) / centered.std() ** 3)
