"""Controls for generated features, the target's logarithm and level pooling."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_names
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.study.generated import find_dependent_features, get_generated_columns, make_unique_name
from featsel_core.study.settings import Derived, PrepareSettings
from pages.sections.data.editor import edit_settings
from pages.shared import controls, state


def render_feature_controls(profiler: ColumnProfiler) -> None:
    settings, study = profiler.settings, profiler.study
    date_columns = [*profiler.source.find_date_columns(), *settings.date_parts]
    _render_generator_list(
        "Add the parts of a date",
        "date_parts",
        {name: name for name in date_columns},
        placeholder="Choose a date column" if date_columns else "The table has no dates",
        help="Its year, month and weekday become features, and its hour if it has one.",
    )
    incomplete_names = [
        name
        for name in profiler.source.names
        if name != settings.target
        and profiler.get_kind(name) != "category"
        and profiler.get_summary(name).missing_fraction
    ]
    if indicator_options := {name: name for name in (*incomplete_names, *settings.missing_indicators)}:
        _render_generator_list(
            "Add a missing indicator",
            "missing_indicators",
            indicator_options,
            placeholder="Choose a column",
            help="A yes/no feature that says whether the column is missing. Its incomplete rows are kept.",
        )
    if settings.derived:
        _render_generator_list(
            "Derived features",
            "derived",
            _name_features(settings.derived),
            help="Features that were added on the Derived page; remove one here to drop it everywhere.",
        )
    controls.bind_setting(
        st.toggle,
        "Use the logarithm of the target",
        "prepare.log_target",
        disabled=not settings.log_target and (study is None or study.target_type != "numeric"),
        help="Suits a numeric target with a long tail; 1 is added first if it holds a zero.",
    )
    controls.bind_setting(
        st.toggle,
        "Pool rare levels",
        "prepare.pool_rare",
        help="A level with fewer than 10 rows and under 1% of the rows joins “(other)”, so that no model leans on it. "
        "A column with two levels is never pooled.",
    )


def _name_features(features: tuple[Derived, ...]) -> dict[str, Derived]:
    named_features: dict[str, Derived] = {}
    for feature in features:
        named_features[make_unique_name(feature.formula, state.get_workspace().source, named_features)] = feature
    return named_features


def _render_generator_list(label: str, setting: str, items_by_option: Mapping[str, Any], **options: Any) -> None:
    """Render a multiselect for `setting`, whose items generate columns."""
    option_by_item = {item: option for option, item in items_by_option.items()}
    controls.bind_widget(
        st.multiselect,
        label,
        f"prepare.{setting}",
        [option_by_item[item] for item in getattr(state.get_settings().prepare, setting)],
        lambda selected: edit_settings(
            partial(_replace_items, setting, [items_by_option[option] for option in selected])
        ),
        options=list(items_by_option),
        disabled=not items_by_option,
        **options,
    )


def _replace_items(setting: str, items: list[Any], settings: PrepareSettings) -> PrepareSettings:
    """Raise InputError if a remaining derived feature is computed from a column that `items` no longer generates."""
    source, updated = state.get_workspace().source, settings.replace(**{setting: items})
    features = _name_features(settings.derived)
    remaining = {name: feature for name, feature in features.items() if feature in updated.derived}
    old_columns, new_columns = (
        get_generated_columns(source, version.replace(derived=())) for version in (settings, updated)
    )
    removed_names = [name for name in (*old_columns, *features) if name not in new_columns and name not in remaining]
    if dependent_names := find_dependent_features(remaining, removed_names):
        raise InputError(
            f"Nothing was removed, because other features are built on it: {format_names(dependent_names)}.",
            "Remove those first.",
        )
    return updated
