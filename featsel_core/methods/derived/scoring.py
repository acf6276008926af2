"""The five operations on a pair of columns, and their rank-scale distances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featsel_core.methods.separation.rank_distance import compute_rank_distances
from featsel_core.study.generated import apply_operator
from featsel_core.study.settings import Derived, Operator

# The minimum fraction of non-missing values in a candidate: overall, and in each of the class and the rest.
MIN_COVERAGE, MIN_CLASS_COVERAGE = 0.8, 0.5


class Operation(NamedTuple):
    op: Operator
    is_swapped: bool = False

    def order_operands[Operand](self, first: Operand, second: Operand) -> tuple[Operand, Operand]:
        return (second, first) if self.is_swapped else (first, second)

    def create_feature(self, first: str, second: str) -> Derived:
        left, right = self.order_operands(first, second)
        return Derived(left=left, op=self.op, right=right, saw_target=True)

    def compute_values(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        left, right = self.order_operands(first, second)
        return apply_operator(left, self.op, right)


OPERATIONS = (Operation("+"), Operation("-"), Operation("*"), Operation("/"), Operation("/", is_swapped=True))


@dataclass(frozen=True, eq=False)
class Contrast:
    """A one-versus-rest contrast on a set of rows."""

    class_mask: np.ndarray
    # The class's fraction of all training rows, which the screening sample does not preserve.
    prevalence: float

    def compute_distances(self, columns: np.ndarray) -> np.ndarray:
        return compute_rank_distances(columns, self.class_mask)[0]

    def compute_coverage(self, missing_mask: np.ndarray) -> np.ndarray:
        """Return the non-missing fraction of each row of `missing_mask`, or 0 if a side is below MIN_CLASS_COVERAGE."""
        class_size = np.count_nonzero(self.class_mask)
        missing_counts, class_missing_counts = (
            np.count_nonzero(missing_mask, axis=1),
            np.count_nonzero(missing_mask & self.class_mask, axis=1),
        )
        return self.combine_coverage(
            1 - class_missing_counts / class_size,
            1 - (missing_counts - class_missing_counts) / (len(self.class_mask) - class_size),
        )

    def combine_coverage(self, class_coverage: np.ndarray, rest_coverage: np.ndarray) -> np.ndarray:
        coverage = self.prevalence * class_coverage + (1 - self.prevalence) * rest_coverage
        return np.where(np.minimum(class_coverage, rest_coverage) < MIN_CLASS_COVERAGE, 0, coverage)


def score_pairs(
    first: np.ndarray,
    second: np.ndarray,
    baseline: np.ndarray,
    contrast: Contrast,
    operations: Sequence[Operation] = OPERATIONS,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return three arrays of pairs × operations: distance, better parent's distance on the same rows, coverage.

    `first` and `second` have one row per pair. `baseline` is the better parent's distance on all of its rows.
    """
    distances, parent_distances, coverage = np.ones((3, len(first), len(operations)))
    operand_missing_mask = np.isnan(first) | np.isnan(second)
    baseline = _rescore_parents(
        operand_missing_mask, operand_missing_mask.any(axis=1), first, second, baseline, contrast
    )
    for index, operation in enumerate(operations):
        values = operation.compute_values(first, second)
        missing_mask = np.isnan(values)
        distances[:, index], parent_distances[:, index] = contrast.compute_distances(values), baseline
        if missing_mask.any():
            coverage[:, index] = contrast.compute_coverage(missing_mask)
            needs_rescoring = (missing_mask != operand_missing_mask).any(axis=1) & (coverage[:, index] > 0)
            parent_distances[:, index] = _rescore_parents(
                missing_mask, needs_rescoring, first, second, baseline, contrast
            )
    return distances, parent_distances, coverage


def _rescore_parents(
    missing_mask: np.ndarray,
    needs_rescoring: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    baseline: np.ndarray,
    contrast: Contrast,
) -> np.ndarray:
    if not needs_rescoring.any():
        return baseline
    parent_distances, missing_mask = baseline.copy(), missing_mask[needs_rescoring]
    parent_distances[needs_rescoring] = np.fmax(
        *(
            contrast.compute_distances(np.where(missing_mask, np.nan, operand[needs_rescoring]))
            for operand in (first, second)
        )
    )
    return parent_distances
