"""The Lesson, Slider and LessonResult types."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real

import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.errors import InputError, create_unknown_name_error
from featsel_core.base.formatting import quote_name
from featsel_core.runtime.context import Progress, create_context

type SliderValue = float | str

SEEDS = range(1, 100_000)
# Leaves room for the question, the sliders and the takeaway in a 768-pixel viewport.
CHART_HEIGHT = 340


@dataclass(frozen=True)
class Slider:
    """The query parameter `name`. Its `options` are fixed, so that no URL can request expensive work."""

    name: str
    label: str
    options: tuple[SliderValue, ...]
    default: SliderValue
    help: str

    def parse_value(self, text: str | None) -> SliderValue:
        """Return the option that `text` denotes, or else the default."""
        return next((option for option in self.options if _matches_option(text or "", option)), self.default)


@dataclass(frozen=True, eq=False)
class LessonResult:
    # A description of the data-generating process.
    truth: str
    figure: go.Figure
    # A one-sentence conclusion, and its explanation.
    takeaway: str
    detail: str
    # The data plotted in `figure`.
    numbers: pd.DataFrame


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    question: str
    sliders: tuple[Slider, ...]
    # Receives the seed, and each slider's value as a keyword argument.
    compute_result: Callable[..., LessonResult]

    def parse_query(self, query: Mapping[str, str]) -> dict[str, SliderValue]:
        return {slider.name: slider.parse_value(query.get(slider.name)) for slider in self.sliders}

    def run(self, seed: int = SEEDS[0], *, progress: Progress = None, **values: SliderValue) -> LessonResult:
        """Run the lesson on the sample for `seed`. A slider that is absent from `values` takes its default."""
        context = create_context(progress)
        if not isinstance(seed, Integral) or seed < 0:
            raise InputError(f"seed must be a non-negative integer, got {seed!r:.80}.")
        options_by_name = {slider.name: slider.options for slider in self.sliders}
        arguments = self.parse_query({})
        for name, value in values.items():
            if (options := options_by_name.get(name)) is None:
                raise create_unknown_name_error(name, options_by_name, "slider")
            if not isinstance(value, Real | str) or value not in options:
                raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r:.80}.")
            arguments[name] = options[options.index(value)]
        context.report_progress(0.0, f"Running the lesson {quote_name(self.title)}")
        return self.compute_result(seed, **arguments)


def _matches_option(text: str, option: SliderValue) -> bool:
    try:
        return text.lower() == option if isinstance(option, str) else float(text) == option
    except ValueError:
        return False
