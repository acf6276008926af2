"""The polynomial basis of a model, and its evaluation on blocks of rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from featsel_core.methods.k_best.monomials import (
    build_lookup_table,
    count_monomials,
    evaluate_monomials,
    list_monomials,
)
from featsel_core.methods.k_best.ranking import VariableStatistics
from featsel_core.methods.k_best.responses import Response
from featsel_core.study.variables import Categorical
from featsel_core.study.view import View

# Variables are read for this many blocks at a time, which amortises the cost of a NumPy call.
BLOCKS_PER_READ = 8


@dataclass(frozen=True, eq=False)
class Basis:
    """Columns in a fixed order: the monomials of the numeric variables, the indicators, and last the responses."""

    numeric_names: tuple[str, ...]
    indicator_counts: dict[str, int]
    degree: int
    response_count: int

    @property
    def names(self) -> list[str]:
        return [*self.numeric_names, *self.indicator_counts]

    @property
    def factor_count(self) -> int:
        return len(self.numeric_names) + 1

    @property
    def monomial_count(self) -> int:
        return count_monomials(self.factor_count, self.degree)

    @property
    def linear_column_count(self) -> int:
        """The indicators and the responses, which enter no monomial."""
        return sum(self.indicator_counts.values()) + self.response_count

    @property
    def column_count(self) -> int:
        return self.monomial_count + self.linear_column_count

    @property
    def response_indices(self) -> np.ndarray:
        return np.arange(self.column_count - self.response_count, self.column_count)

    @property
    def block_row_count(self) -> int:
        return int(np.clip(2**18 // self.column_count, 256, 8192))

    def get_nested_indices(self, names: Sequence[str]) -> np.ndarray:
        """Return the column indices for `names`, ordered so that those for `names[:k]` are a prefix."""
        factor_by_name = {name: factor for factor, name in enumerate(self.numeric_names, 1)}
        factors = np.array([0, *(factor_by_name[name] for name in names if name in factor_by_name)])
        column_by_factors = build_lookup_table(
            list_monomials(self.factor_count, self.degree), np.arange(self.monomial_count)
        )
        monomial_columns = column_by_factors[tuple(factors[list_monomials(len(factors), self.degree)].T)]
        ends = self.monomial_count + np.cumsum(list(self.indicator_counts.values()), dtype=np.intp)
        end_by_name = dict(zip(self.indicator_counts, ends, strict=True))
        segments, factor_count = [monomial_columns[:1]], 1
        for name in names:
            if name in factor_by_name:
                segments.append(
                    monomial_columns[
                        count_monomials(factor_count, self.degree) : count_monomials(factor_count + 1, self.degree)
                    ]
                )
                factor_count += 1
            else:
                segments.append(np.arange(end_by_name[name] - self.indicator_counts[name], end_by_name[name]))
        return np.concatenate(segments)


@dataclass(frozen=True, eq=False)
class Scaling:
    statistics: dict[str, VariableStatistics]
    response: Response
    degree: int
    standardize: bool

    def create_basis(self, names: Sequence[str]) -> Basis:
        statistics = self.statistics
        indicator_counts = {name: statistics[name].indicator_count for name in names if not statistics[name].is_numeric}
        numeric_names = tuple(name for name in names if name not in indicator_counts)
        return Basis(numeric_names, indicator_counts, self.degree, self.response.column_count)

    def get_offset_and_scale(self, name: str) -> tuple[float, float]:
        """A numeric variable enters the basis as (value - offset) / scale."""
        scale = self.statistics[name].scale
        if self.standardize or not scale.std:
            return scale.mean, scale.std or 1.0
        # At degree 1 the intercept absorbs the offset, so centring only improves the conditioning.
        return scale.mean if self.degree == 1 else 0.0, 1.0


class BasisEvaluator:
    """Evaluates a basis on the rows of a view. Every column is multiplied by the square root of the row's weight."""

    def __init__(self, view: View, basis: Basis, scaling: Scaling, dtype: type[np.floating] = np.float64) -> None:
        self.basis, self._scaling, self._dtype = basis, scaling, dtype
        self.is_weighted = scaling.response.weights is not None
        self._variables = [view.get_variable(name) for name in basis.names]

    def iterate_blocks(
        self, rows: np.ndarray, block_size: int | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield (unweighted factors × rows, basis columns × rows). All blocks share the second array's buffer."""
        basis, weights = self.basis, self._scaling.response.weights
        block_size = block_size or basis.block_row_count * 8 // np.dtype(self._dtype).itemsize
        buffer = np.empty(basis.column_count * min(block_size, len(rows)), self._dtype)
        read_size = block_size * min(BLOCKS_PER_READ, basis.column_count // basis.linear_column_count)
        for read_start in range(0, len(rows), read_size):
            read_rows = rows[read_start : read_start + read_size]
            columns = self._read_columns(read_rows)
            for start in range(0, len(read_rows), block_size):
                block = columns[:, start : start + block_size]
                values = buffer[: basis.column_count * block.shape[1]].reshape(basis.column_count, -1)
                evaluate_monomials(block[: basis.factor_count], basis.degree, values[: basis.monomial_count])
                values[basis.monomial_count :] = block[basis.factor_count :]
                if weights is not None:
                    values *= np.sqrt(weights[read_rows[start : start + block_size]]).astype(self._dtype)
                yield block[: basis.factor_count], values

    def _read_columns(self, rows: np.ndarray) -> np.ndarray:
        """Return the constant 1, the scaled numeric variables, the indicators and the responses."""
        columns = np.empty((self.basis.factor_count + self.basis.linear_column_count, len(rows)), self._dtype)
        columns[0], index = 1, 1
        for variable in self._variables:
            if isinstance(variable, Categorical):
                codes = np.array(variable.indicator_codes, np.int32)[:, None]
                columns[index : index + len(codes)] = variable.codes.take(rows) == codes
                index += len(codes)
            else:
                offset, scale = self._scaling.get_offset_and_scale(variable.name)
                np.divide(variable.values.take(rows) - offset, scale, out=columns[index])
                index += 1
        columns[index:] = self._scaling.response.build_block(rows)
        return columns
