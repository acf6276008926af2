"""What the ridge models predict for each kind of target: a number, a 0/1 code, class indicators or a rate."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featsel_core.methods.k_best.partitions import PartitionedRows

# Covers several settings of `folds`, and the nested sweep of a comparison.
MAX_CACHED_SPLITS = 4


@dataclass(frozen=True)
class LocationScale:
    mean: float = 0.0
    # With divisor n, as in StandardScaler; 0 for a constant.
    std: float = 0.0

    @classmethod
    def standardize_values(cls, values: np.ndarray, weights: np.ndarray | None = None) -> tuple[Self, np.ndarray]:
        """Return the location and scale of `values`, and the standardised values."""
        minimum, maximum = float(values.min()), float(values.max())
        if minimum == maximum:
            return cls(minimum), np.zeros(len(values))
        mean = float(values.mean() if weights is None else np.average(values, weights=weights))
        values = values - mean
        # Dividing by the range first keeps the squares of very large or very small numbers finite.
        values /= maximum - minimum
        variance = (
            np.einsum("i,i", values, values) / len(values) if weights is None else np.average(values**2, 0, weights)
        )
        values /= (std := float(np.sqrt(variance)))
        return cls(mean, std * (maximum - minimum)), values


@dataclass(frozen=True, eq=False)
class Response:
    """One response column. Arrays have one entry per row of the view; methods return standard units of `scale`."""

    values: np.ndarray
    # The exposures, with mean 1 on the training rows; None for equal weights.
    weights: np.ndarray | None = None
    column_count: int = 1
    scale: LocationScale = LocationScale()

    def measure_scale(self, rows: np.ndarray) -> LocationScale:
        weights = None if self.weights is None else self.weights[rows]
        return LocationScale.standardize_values(self.values[rows], weights)[0]

    def get_weights(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def get_entries(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the column index and the value of each row's only non-zero entry."""
        return np.zeros(len(rows), np.intp), (self.values[rows] - self.scale.mean) / self.scale.std

    def build_block(self, rows: np.ndarray) -> np.ndarray:
        """Return columns × rows."""
        columns, values = self.get_entries(rows)
        return (columns == np.arange(self.column_count)[:, None]) * values


class IndicatorResponse(Response):
    """One indicator per class. All share one scale, so that errors are the mean over the classes."""

    def measure_scale(self, rows: np.ndarray) -> LocationScale:
        shares = np.bincount(self.values[rows].astype(np.intp)) / len(rows)
        return LocationScale(0.0, float(np.sqrt(shares @ (1 - shares) / self.column_count)))

    def get_entries(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.values[rows].astype(np.intp), np.full(len(rows), 1 / self.scale.std)


def get_response(training: PartitionedRows) -> Response:
    view = training.view

    def create_response() -> Response:
        response, rows = Response(view.response.values), np.flatnonzero(~training.is_excluded)
        if view.target.kind == "classes":
            response = IndicatorResponse(response.values, column_count=len(view.target.classes))
        elif (offset := view.offset) is not None:
            # Least squares on the rate, weighted by the exposure, is the first Newton step of Poisson regression.
            exposures = np.exp(offset)
            response = Response(response.values / exposures, exposures / exposures[rows].mean())
        return replace(response, scale=response.measure_scale(rows))

    return view.cache.get_or_compute("sweep response", training.key, create_response, MAX_CACHED_SPLITS)
