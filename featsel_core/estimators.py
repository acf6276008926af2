"""The selection methods as scikit-learn transformers, for `Pipeline` and `GridSearchCV`."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from featsel_core.base.errors import InputError
from featsel_core.comparison.result import compare
from featsel_core.methods.nonlinear.api import select_nonlinear
from featsel_core.methods.separation.run import separation
from featsel_core.methods.separation.settings import Scale
from featsel_core.methods.stepwise.api import stepwise
from featsel_core.methods.stepwise.settings import Criterion, Direction
from featsel_core.settings import DEFAULTS
from featsel_core.study.prepare import prepare
from featsel_core.study.row_selection import MIN_ROWS
from featsel_core.study.settings import TargetType
from featsel_core.study.study import Study


class _BaseSelector(SelectorMixin, BaseEstimator):
    """`X` may be a DataFrame with text, dates and missing values; `prepare` cleans it with its default settings.

    After `fit`, `selected_` lists the names in the method's order, `set_aside_` has the columns that were not
    candidates, and `target_type_` is what `target_type` resolved to. A fitted selector stores no rows, so it can be
    pickled and shared.
    """

    target_type: TargetType

    @abstractmethod
    def _select_features(self, study: Study) -> list[str]: ...

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` labels the rows that are not independent of each other, such as those of one subject."""
        if isinstance(X, pd.DataFrame):
            X = _convert_mixed_labels(X)
            validate_data(self, X, y, skip_check_array=True)
            _check_row_order(X, y=y, groups=groups)
            target_values = y
        else:
            X, target_values = validate_data(self, X, y, ensure_all_finite="allow-nan", ensure_min_samples=MIN_ROWS)
        check_consistent_length(X, target_values, groups)
        names = list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)]))
        frame = pd.DataFrame(X).set_axis(names, axis=1)
        # The target keeps its name, from which `prepare` can infer its type.
        target = _append_column(frame, y.name if isinstance(getattr(y, "name", None), str) else "y", target_values)
        group_by = None if groups is None else _append_column(frame, "groups", groups)
        study = prepare(frame, target, target_type=self.target_type, group_by=group_by)
        self.selected_ = self._select_features(study) if study.features else []
        self.set_aside_ = {name: reason for name, reason in study.set_aside.items() if name != group_by}
        self.target_type_ = study.target_type
        self.support_ = np.isin(names, self.selected_)
        return self

    def transform(self, X: Any) -> Any:
        """Select the columns of a DataFrame before any conversion, so that the other columns can have any dtype."""
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        mask, X = self._get_support_mask(), _convert_mixed_labels(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        selected = X.iloc[:, mask]
        if _get_output_config("transform", self)["dense"] != "default":
            return selected
        is_numeric = all(map(pd.api.types.is_numeric_dtype, selected.dtypes))
        values = selected.to_numpy()
        return selected.to_numpy(np.float64, na_value=np.nan) if is_numeric and values.dtype == object else values

    def inverse_transform(self, X: Any) -> Any:
        """Accept zero columns, which scikit-learn rejects: an empty selection is a valid result."""
        if self._get_support_mask().any():
            return super().inverse_transform(X)
        return np.zeros((len(X), self.n_features_in_), np.asarray(X).dtype)

    def _get_method_params(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if name != "target_type"}

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _convert_mixed_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """scikit-learn rejects column labels that are partly strings; `prepare` converts them all."""
    string_count = sum(type(label) is str for label in frame.columns)
    return frame.rename(columns=str) if 0 < string_count < frame.shape[1] else frame


def _check_row_order(frame: pd.DataFrame, **arguments: Any) -> None:
    """Rows are matched by position, which pairs the wrong rows if the same labels are in another order."""
    for parameter, values in arguments.items():
        if not isinstance(values, pd.Series | pd.DataFrame) or values.index.equals(frame.index):
            continue
        if len(values) == len(frame) and values.index.symmetric_difference(frame.index, sort=False).empty:
            raise InputError(
                f"{parameter} has the same index labels as X in another order, and rows are matched by position.",
                f"Pass {parameter}.loc[X.index] to match them by label, or else {parameter}.to_numpy().",
            )


def _append_column(frame: pd.DataFrame, name: str, values: Any) -> str:
    """Add `values` to `frame` by position, under `name` or a variant that is not in use. Return that name."""
    while name in frame.columns:
        name += "_"
    frame[name] = values.array if isinstance(values, pd.Series) else column_or_1d(values, warn=True)
    return name


class StepwiseSelector(_BaseSelector):
    """Keep the columns that `stepwise` selects. `steps_` is the table of its steps."""

    def __init__(
        self,
        direction: Direction = DEFAULTS.stepwise.direction,
        *,
        alpha_enter: float = DEFAULTS.stepwise.alpha_enter,
        alpha_remove: float = DEFAULTS.stepwise.alpha_remove,
        criterion: Criterion = DEFAULTS.stepwise.criterion,
        max_variables: int | None = DEFAULTS.stepwise.max_variables,
        target_type: TargetType = DEFAULTS.prepare.target_type,
    ) -> None:
        self.target_type = target_type
        self.direction = direction
        self.alpha_enter = alpha_enter
        self.alpha_remove = alpha_remove
        self.criterion = criterion
        self.max_variables = max_variables

    def _select_features(self, study: Study) -> list[str]:
        result = stepwise(study, **self._get_method_params())
        self.steps_ = result.steps
        return result.selected


class WassersteinSelector(_BaseSelector):
    """Keep the columns that `separation` selects. `distances_` and `chance_` are indexed by column."""

    def __init__(
        self,
        threshold: float = DEFAULTS.separation.threshold,
        *,
        scale: Scale = DEFAULTS.separation.scale,
        beat_chance: bool = DEFAULTS.separation.beat_chance,
        as_classes: bool | None = DEFAULTS.separation.as_classes,
        quantile: float = DEFAULTS.separation.quantile,
        target_type: TargetType = DEFAULTS.prepare.target_type,
    ) -> None:
        self.target_type = target_type
        self.threshold = threshold
        self.scale = scale
        self.beat_chance = beat_chance
        self.as_classes = as_classes
        self.quantile = quantile

    def _select_features(self, study: Study) -> list[str]:
        result = separation(study, **self._get_method_params())
        self.distances_, self.chance_ = result.distances, result.chance
        return result.selected()


class RecommendedSelector(_BaseSelector):
    """Keep the columns that `compare` recommends, or none if no list beats predicting the mean."""

    def __init__(self, *, target_type: TargetType = DEFAULTS.prepare.target_type) -> None:
        self.target_type = target_type

    def _select_features(self, study: Study) -> list[str]:
        return list(compare(study).recommended)


class NonlinearSelector(_BaseSelector):
    """Keep the columns that `select_nonlinear` selects. `steps_` and `interactions_` are those of its result."""

    def __init__(self, *, target_type: TargetType = DEFAULTS.prepare.target_type) -> None:
        self.target_type = target_type

    def _select_features(self, study: Study) -> list[str]:
        result = select_nonlinear(study)
        self.steps_, self.interactions_ = result.steps, result.interactions
        return list(result.selected)
