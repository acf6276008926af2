"""Cleaning suggestions. None is applied until the user accepts it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from featsel_core.base.formatting import format_count, format_names, format_percent, quote_name
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.suggestion import Suggestion
from featsel_core.profiling.target_suggestions import suggest_target_changes
from featsel_core.study.roles import is_mostly_missing, normalize_name

MAX_SUGGESTIONS_PER_KIND = 8
MIN_ROWS_PER_CODE = 5
MAX_CODE_COUNT = 500

# Name patterns of integer-coded categorical columns, each with its maximum code.
_CODE_NAME_PATTERNS = (
    (re.compile(r"(?!.*\bper\b)(.* )?(hour|hr)( of .*)?"), 24),
    (re.compile(r"(?!.*\bper\b)((.* )?(month|mnth)( of .*)?|mo( .*)?)"), 12),
    (re.compile(r"(.* )?(weekday|dow|day ?of ?week|season|quarter)"), 7),
    (
        re.compile(
            r"(.* )?(zip|(zip|post|postal)?code|plz|id|type|category|sub ?class|region|district|origin|country|branch"
            r"|department|occupation|race)|.*(코드|우편번호)"
        ),
        np.inf,
    ),
)


def suggest_cleaning(profiler: ColumnProfiler) -> list[Suggestion]:
    """Return the suggestions in descending order of their effect on the results."""
    excluded = set(profiler.settings.exclude)
    kinds = {name: profiler.get_kind(name) for name in profiler.source.names if name not in excluded}
    numeric_names = [name for name, kind in kinds.items() if kind == "number"]
    features = [name for name in numeric_names if name not in (profiler.settings.target, profiler.settings.exposure)]
    generators = (
        _suggest_missing_codes(profiler, numeric_names),
        _suggest_zero_imputation(profiler, features),
        _suggest_categorical(profiler, features),
        suggest_target_changes(profiler),
        _suggest_missing_indicators(profiler),
        _suggest_date_parts(profiler, [name for name, kind in kinds.items() if kind == "date"]),
    )
    return [suggestion for generator in generators for suggestion in islice(generator, MAX_SUGGESTIONS_PER_KIND)]


def _suggest_missing_codes(profiler: ColumnProfiler, names: list[str]) -> Iterator[Suggestion]:
    names_by_code = defaultdict(list)
    for name in names:
        if (code := profiler.get_summary(name).sentinel) is not None:
            names_by_code[code].append(name)
    for code, affected_names in names_by_code.items():
        codes = dict(profiler.settings.missing_codes_by_column)
        codes.update({name: (*codes.get(name, ()), code) for name in affected_names})
        location = format_names(affected_names)
        if len(affected_names) > 2:
            suffix = ", the target among them" if profiler.settings.target in affected_names else ""
            location = format_count(len(affected_names), "column") + suffix
        text = f"{code:.15g} lies far from the other values in {location}. It may be a code for missing."
        yield Suggestion(text, "Read as missing", {"missing_codes_by_column": codes})


def _suggest_zero_imputation(profiler: ColumnProfiler, names: list[str]) -> Iterator[Suggestion]:
    settings = profiler.settings
    codes_by_column = dict(settings.missing_codes_by_column)
    for name in names:
        # A value that was coded as missing cannot be assumed to be 0.
        if name in codes_by_column or not (summary := profiler.get_summary(name)).minimum >= 0:
            continue
        if is_mostly_missing(profiler.eligible, name) and profiler.source.get_column(name).n_missing:
            percent = format_percent(summary.missing_fraction)
            text = f"{quote_name(name)} is blank in {percent} of the rows. Does a blank mean none?"
            policies = {**dict(settings.missing_by_column), name: "zero"}
            yield Suggestion(text, "A blank means 0", {"missing_by_column": policies})


def _suggest_categorical(profiler: ColumnProfiler, names: list[str]) -> Iterator[Suggestion]:
    max_code_count = min(profiler.source.n_rows // MIN_ROWS_PER_CODE, MAX_CODE_COUNT)
    for name in names:
        if profiler.study is not None and name == profiler.study.group_by:
            continue
        summary = profiler.get_summary(name)
        if not (summary.is_integer and summary.minimum >= 0 and 2 < summary.distinct_count <= max_code_count):
            continue
        if any(
            summary.maximum <= max_value and pattern.fullmatch(normalize_name(name))
            for pattern, max_value in _CODE_NAME_PATTERNS
        ):
            text = (
                f"The {summary.distinct_count:,} different numbers in {quote_name(name)} look like codes, not amounts."
            )
            yield Suggestion(text, "Treat as categorical", {"categorical": (*profiler.settings.categorical, name)})


def _suggest_missing_indicators(profiler: ColumnProfiler) -> Iterator[Suggestion]:
    if (study := profiler.study) is None:
        return
    indicators = study.settings.missing_indicators
    for name in study.informative_missing:
        text = f"Whether {quote_name(name)} is missing predicts the target. That can be a feature of its own."
        yield Suggestion(text, "Add the indicator", {"missing_indicators": (*indicators, name)})


def _suggest_date_parts(profiler: ColumnProfiler, names: list[str]) -> Iterator[Suggestion]:
    for name in names:
        if (
            name not in (*profiler.settings.date_parts, profiler.settings.target)
            and profiler.get_summary(name).distinct_count > 2
        ):
            text = f"{quote_name(name)} holds dates. Its year, month and weekday can be features."
            yield Suggestion(text, "Add its parts", {"date_parts": (*profiler.settings.date_parts, name)})
