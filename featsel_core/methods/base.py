"""The interface between a selection method and the comparison, the exports and the navigation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

lazy import plotly.graph_objects as go

from featsel_core.base.settings import BaseSettings
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import FoldSelector
from featsel_core.presentation.blocks import Section
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.study import Study

type Plotters = Mapping[type, Callable[[Any], go.Figure]]


class ScriptCall(NamedTuple):
    """The statement `variable = fs.function(study, ...)` of the exported script."""

    variable: str
    function: str
    # Its non-default fields become the keyword arguments.
    settings: BaseSettings
    # The fields of `settings` that `function` accepts; None for all.
    fields: tuple[str, ...] | None = None


class BaseMethod[S]:
    """An entry of METHODS. A method with no result of its own, such as the lasso, derives from this class directly."""

    name: ClassVar[str]
    # The field of Settings that is passed as `settings`. If None, `settings` is None.
    settings_key: ClassVar[str | None] = None

    def get_settings(self, all_settings: BaseSettings) -> S:
        """Return this method's part of a Settings value."""
        settings: Any = getattr(all_settings, self.settings_key) if self.settings_key else None
        return settings

    def create_fold_selectors(self, cv: CrossValidation, settings: S) -> dict[str, FoldSelector]:
        """Return the selectors that the comparison cross-validates, by candidate name."""
        return {}


class SelectionMethod[S: BaseSettings, R](BaseMethod[S], ABC):
    """A method with a result of type R, a page, a chapter of the report and a call in the script."""

    # The heading in the report, the workbook and the script's output.
    title: ClassVar[str]
    # The navigation label. In lower case it is the URL path and, with "_" for "-", the module in pages/.
    # None if the method has no page of its own.
    page_title: ClassVar[str | None] = None
    progress_message: ClassVar[str]
    # The typical share of `Analysis.run` that the method and its sections take; it scales the progress bar.
    progress_weight: ClassVar[float] = 0.1

    def resolve_settings(self, study: Study, settings: S) -> S:
        """Return the settings that `describe_settings` and `run_selection` receive in an Analysis."""
        return settings

    @abstractmethod
    def run_selection(self, study: Study, settings: S, context: ExecutionContext) -> R:
        """Return the same result as the method's public call."""

    @abstractmethod
    def describe_settings(self, study: Study, settings: S) -> list[str]:
        """Return the phrases of the report's "Settings:" line. Empty strings are skipped."""

    @abstractmethod
    def build_sections(self, study: Study, result: R) -> list[Section]:
        """Return the sections that the exports contain, in order. The page renders the same ones."""

    @abstractmethod
    def get_plotters(self) -> Plotters:
        """Return the function that `fs.plot` calls for each of the method's public result types."""

    @abstractmethod
    def describe_method(self, study: Study, result: R) -> str:
        """Return the method's sentences for the methods paragraph. They must not depend on the preceding ones."""

    @abstractmethod
    def build_script_call(self, study: Study, settings: S) -> ScriptCall:
        """Return the call that reproduces the result. `settings` has not been through `resolve_settings`."""
