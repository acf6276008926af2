"""The design matrix, built in row blocks so that it is never materialised in full."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import quote_name
from featsel_core.study.variables import Categorical, Numeric, Variable
from featsel_core.study.view import View

MAX_TERMS = 8_000


@dataclass(frozen=True)
class Terms:
    """A numeric variable is one term; a categorical one has an indicator for each level except the baseline."""

    # The term labels of each variable.
    labels: dict[str, tuple[str, ...]]
    spans: dict[str, slice]
    count: int

    @classmethod
    def from_labels(cls, labels: dict[str, tuple[str, ...]]) -> Self:
        offsets = [0, *accumulate(map(len, labels.values()))]
        return cls(labels, dict(zip(labels, (slice(*pair) for pair in pairwise(offsets)), strict=True)), offsets[-1])

    def get_indices(self, names: Sequence[str]) -> list[int]:
        return [term for name in names for term in range(self.spans[name].start, self.spans[name].stop)]

    def select_variables(self, names: Sequence[str]) -> Self:
        return self.from_labels({name: self.labels[name] for name in names})


def _get_term_labels(variable: Variable) -> tuple[str, ...]:
    if isinstance(variable, Numeric):
        return (variable.name,)
    return tuple(f"{variable.name} = {variable.levels[code]}" for code in variable.indicator_codes)


def _remove_exposure_effect(view: View) -> Numeric:
    response, exposure = view.response, view.target.exposure
    if exposure is None:
        return response
    relative_exposure = view.rows.take_values(exposure.values) / exposure.mean
    return response.replace_values(response.values - view.target.response.mean * (relative_exposure - 1))


class Design:
    """The terms of the variables in `names`, followed by the response columns.

    K classes modelled together have the K − 1 columns of `Target.contrasts`; any other target has one. A count with
    an exposure is reduced by its expectation at the overall rate, so that the exposure explains none of it.
    """

    def __init__(self, view: View, names: Sequence[str]) -> None:
        self.n_rows = view.n_rows
        self.variables = [view.get_variable(name) for name in names]
        self.response = _remove_exposure_effect(view)
        self._contrasts = view.target.contrasts if view.target.kind == "classes" else None
        self.terms = Terms.from_labels({variable.name: _get_term_labels(variable) for variable in self.variables})
        if self.terms.count > MAX_TERMS:
            widest = max(names, key=lambda name: len(self.terms.labels[name]))
            raise InputError(
                f"The variables need {self.terms.count:,} model terms, and the limit is {MAX_TERMS:,}.",
                f"Exclude some, such as {quote_name(widest)}, which needs {len(self.terms.labels[widest]):,}.",
            )
        means: list[float] = []
        for variable in self.variables:
            if isinstance(variable, Numeric):
                means.append(variable.mean)
            else:
                means.extend(variable.count_levels()[variable.indicator_codes] / max(self.n_rows, 1))
        if self._contrasts is None:
            means.append(self.response.mean)
        else:
            class_counts = np.bincount(self.response.values.astype(np.intp), minlength=self._contrasts.shape[1])
            means.extend(self._contrasts @ (class_counts / max(self.n_rows, 1)))
        self.means = np.array(means)

    def drop_variables(self, names: Sequence[str]) -> Self:
        """Return the design of the other variables and the response."""
        design, dropped_names = copy.copy(self), set(names)
        design.variables = [variable for variable in self.variables if variable.name not in dropped_names]
        design.terms = self.terms.select_variables([variable.name for variable in design.variables])
        design.means = np.delete(self.means, self.terms.get_indices(names))
        return design

    @property
    def column_count(self) -> int:
        return len(self.means)

    def encode_response(self, values: np.ndarray) -> np.ndarray:
        """Return the uncentred response columns × rows for any subset or permutation of `response.values`."""
        return values[None] if self._contrasts is None else self._contrasts.take(values.astype(np.intp), axis=1)

    def build_block(self, rows: slice | np.ndarray, centre: np.ndarray | None = None) -> np.ndarray:
        """Return a block of shape (column_count, rows), minus `centre` (default: the means)."""
        centre = self.means if centre is None else centre
        response = self.response.values[rows]
        block = np.empty((self.column_count, len(response)))
        for variable, span in zip(self.variables, self.terms.spans.values(), strict=True):
            if isinstance(variable, Categorical):
                indicators = variable.codes[rows] == np.array(variable.indicator_codes, np.int32)[:, None]
                np.subtract(indicators, centre[span, None], out=block[span])
            else:
                np.subtract(variable.values[rows], centre[span.start], out=block[span.start])
        np.subtract(self.encode_response(response), centre[self.terms.count :, None], out=block[self.terms.count :])
        return block

    def get_row_slices(self) -> list[slice]:
        """Return blocks sized for the CPU cache, with at least twice as many rows as columns."""
        width = self.column_count
        block_rows = max(min(2**19 // width, 8192), 2 * width, 2048)
        return [slice(start, start + block_rows) for start in range(0, self.n_rows, block_rows)]
