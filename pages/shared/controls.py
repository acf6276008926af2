"""Widgets bound to the session's Settings, so that their values survive navigation and can be restored."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import streamlit as st

from pages.shared import state, ui


def bind_widget(
    widget: Callable[..., Any], label: str, name: str, value: Any, set_value: Callable[[Any], None], /, **options: Any
) -> Any:
    """Render `widget` with `value`, and call `set_value` with the new value when the user changes it."""
    key = state.get_widget_key(name)
    options = _extend_range(widget, value, options)
    # Writing an unchanged value would overwrite a second change that the browser has not yet sent.
    if _has_range_changed(key, options) or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    current_value = value

    def handle_change() -> None:
        nonlocal current_value
        # A widget that was just unmounted can report its old value as a change.
        if (new_value := st.session_state.get(key, current_value)) != current_value:
            current_value = new_value
            set_value(new_value)

    widget(label, key=key, on_change=state.register_callback(key, handle_change), **options)
    return value


def _extend_range(widget: Callable[..., Any], value: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Return `options` with a range that contains `value`. Streamlit would display a different value instead."""
    values = [item for item in (value if isinstance(value, tuple | list) else [value]) if item is not None]
    extended = dict(options)
    for bound, select_extreme in (("min_value", min), ("max_value", max)):
        if options.get(bound) is not None:
            extended[bound] = select_extreme([options[bound], *values])
    if widget is st.select_slider and not set(values) <= set(options["options"]):
        extended["options"] = sorted({*options["options"], *values})
    return extended


def _has_range_changed(key: str, options: dict[str, Any]) -> bool:
    """The browser resets a widget whose range has changed, although the session state keeps its value."""
    current_range = [*map(options.get, ("min_value", "max_value", "step")), *options.get("options", ())]
    previous_range = st.session_state.get(f"{key}:range")
    st.session_state[f"{key}:range"] = current_range
    return current_range != previous_range


def bind_setting(widget: Callable[..., Any], label: str, path: str, *, help: str, **options: Any) -> Any:
    """Render `widget` for the setting at the dotted `path`, such as "sweep.degree", and return its value."""
    settings_key, name = path.split(".")
    value = attrgetter(path)(state.get_settings())
    widget_value = list(value) if widget is st.multiselect else value
    bind_widget(
        widget,
        label,
        path,
        widget_value,
        lambda new_value: state.update_settings(settings_key, **{name: new_value}),
        help=help,
        **options,
    )
    return value


def render_view_option(widget: Callable[..., Any], label: str, name: str, *, help: str, **options: Any) -> Any:
    """Render a widget that affects only the display. Its value persists until the workspace is replaced."""
    key, saved_values = state.get_widget_key(name), state.get_workspace().view_options
    has_range_changed = _has_range_changed(key, options)
    if key in st.session_state:
        saved_values[name] = st.session_state[key]
    needs_restore = name in saved_values and (has_range_changed or key not in st.session_state)
    if needs_restore and (value := _restrict_to_range(saved_values[name], options)) is not None:
        st.session_state[key] = value
    saved_values[name] = widget(label, key=key, help=help, **options)
    return saved_values[name]


def _restrict_to_range(value: Any, options: dict[str, Any]) -> Any:
    """Return the part of `value` that is among the widget's choices, or None if there is none."""
    if "options" not in options:
        return value
    choices = list(options["options"])
    if isinstance(value, list):
        return [item for item in value if item in choices]
    return value if value in choices else None


def render_lazy_tabs(name: str, renderers: dict[str, Callable[[], None]]) -> None:
    """Render a tab for each label in `renderers`, and call only the open tab's function."""
    key, saved_values = state.get_widget_key(name), state.get_workspace().view_options
    if key not in st.session_state and saved_values.get(name) in renderers:
        st.session_state[key] = saved_values[name]
    tabs = st.tabs(list(renderers), key=key, on_change="rerun")
    for tab, (label, render_content) in zip(tabs, renderers.items(), strict=True):
        if tab.open:
            saved_values[name] = label
            with tab, ui.catch_input_errors():
                render_content()
