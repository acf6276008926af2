"""The result of `search_derived`."""

import math
from dataclasses import dataclass

import pandas as pd

from featsel_core.base.formatting import format_count, format_names, format_number, quote_name
from featsel_core.methods.derived.confirmation import MAX_TESTED_CANDIDATES
from featsel_core.methods.derived.plan import MIN_SEARCH_CLASS_ROWS
from featsel_core.methods.derived.scoring import OPERATIONS
from featsel_core.methods.separation.partition import MIN_CLASS_ROWS, ClassPartition
from featsel_core.study.settings import Derived

# With fewer held-out rows in a class, the confirmation test detects only very large gains.
LOW_POWER_CLASS_ROWS = 20
CONFIRMED, NOT_CONFIRMED, NOT_CHECKED = "confirmed", "not confirmed", "not checked"


@dataclass(frozen=True, eq=False, repr=False)
class DerivedSearchResult:
    # The partition of the training rows.
    partition: ClassPartition
    # The columns whose pairs were searched, out of `n_numeric` numeric features.
    columns: tuple[str, ...]
    n_numeric: int
    n_held_out: int
    # Such as "120 rows from 10 subjects".
    _holdout_description: str
    # The held-out row count of each searched class, by class code.
    _holdout_class_sizes: dict[int, int]
    _candidates: pd.DataFrame

    @property
    def candidates(self) -> pd.DataFrame:
        """The candidates with a positive gain, largest first. Only the first MAX_TESTED_CANDIDATES are tested."""
        return self._candidates.copy()

    @property
    def top_candidates(self) -> pd.DataFrame:
        return self.candidates.head(MAX_TESTED_CANDIDATES)

    @property
    def features(self) -> list[Derived]:
        """The candidates, in the form that `prepare(derived=...)` takes."""
        rows = self._candidates[["left", "op", "right"]].itertuples(index=False)
        return [Derived(left=left, op=op, right=right, saw_target=True) for left, op, right in rows]

    @property
    def confirmed(self) -> list[Derived]:
        return [
            feature
            for feature, is_confirmed in zip(self.features, self._candidates["confirmed"], strict=True)
            if is_confirmed
        ]

    @property
    def n_checked(self) -> int:
        """The number of candidates that were tested on the held-out rows."""
        return int(self._candidates["p_value"].notna().sum())

    @property
    def statuses(self) -> list[str]:
        """For each candidate: CONFIRMED, NOT_CONFIRMED, or NOT_CHECKED if its test did not run."""
        return [
            CONFIRMED if is_confirmed else NOT_CHECKED if math.isnan(p_value) else NOT_CONFIRMED
            for is_confirmed, p_value in zip(self._candidates["confirmed"], self._candidates["p_value"], strict=True)
        ]

    @property
    def n_pairs(self) -> int:
        return math.comb(len(self.columns), 2)

    @property
    def summary(self) -> str:
        top_candidates = self.top_candidates
        if top_candidates.empty:
            return "No combination of two columns tells the classes apart better than its parts."
        if not self.n_checked:
            return "No combination could be checked: the held-out rows have too few of one class, or too few groups."
        confirmed = top_candidates[top_candidates["confirmed"]]
        if confirmed.empty:
            return "No combination is confirmed: none beats both of its parts clearly on the held-out rows."
        best = confirmed.iloc[0]
        others_clause = f", as {'does' if len(confirmed) == 2 else 'do'} {len(confirmed) - 1} more" * (
            len(confirmed) > 1
        )
        class_clause = f" for class {quote_name(best['class'])}" * self.partition.is_multiclass
        return (
            f"{quote_name(best['formula'])} beats both of its parts{class_clause} on the held-out rows "
            f"({best['holdout_distance']:.2f} "
            f"against {best['holdout_distance'] - best['holdout_gain']:.2f}){others_clause}."
        )

    @property
    def notes(self) -> list[str]:
        partition, sizes = self.partition, self._holdout_class_sizes
        notes = [
            f"Tried {format_count(self.n_pairs * len(OPERATIONS), 'combination')} of "
            f"{format_count(self.n_pairs, 'pair')} on "
            f"{format_count(len(partition.codes), 'training row')}"
            + f", and checked the leaders on held-out data: {self._holdout_description}" * bool(self.n_checked)
            + "."
        ]
        if len(self.columns) < self.n_numeric:
            notes.append(
                f"Every pair would take too long, so only the {len(self.columns):,} of {self.n_numeric:,} columns that "
                f"separate best on their own were paired: {format_names(self.columns)}. "
                "Exclude columns to try others."
            )
        if partition.is_binarized:
            notes.append(f"The target is cut in two, at its quantile on the training rows: {partition.labels[1]}.")
        if skipped := [partition.labels[code] for code in partition.compared_codes if code not in sizes]:
            notes.append(
                f"Not searched, with fewer than {MIN_SEARCH_CLASS_ROWS} training rows: {format_names(skipped)}."
            )
        min_class_size = min(min(size, self.n_held_out - size) for size in sizes.values())
        if min_class_size < LOW_POWER_CLASS_ROWS:
            effect = "nothing" if min_class_size < MIN_CLASS_ROWS else "only a very large gain"
            notes.append(
                f"A class has {format_count(min_class_size, 'held-out row')}, so {effect} can be confirmed for it."
            )
        return notes

    def __repr__(self) -> str:
        frame = self.candidates.assign(status=self.statuses).head(MAX_TESTED_CANDIDATES)
        frame = frame[["formula", "class", "distance", "gain", "holdout_gain", "status"]]
        table = [frame.to_string(index=False, float_format=format_number)] if len(frame) else []
        return "\n".join([self.summary, *table, *self.notes])
