"""The terms of a nonlinear model, and their columns on a set of rows."""

import copy
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np

from featsel_core.methods.nonlinear.encoding import FACTOR_COUNT, Encoder, fit_encoder, get_max_main_width
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.rows import RowSubset
from featsel_core.study.variables import Variable
from featsel_core.study.view import View

type TermKind = Literal["linear", "curve", "detail", "product", "surface", "profile"]
type Index = int | slice | list[int] | np.ndarray


class Term(NamedTuple):
    """`variables` holds one index, or two for an interaction.

    "linear" is the line or the level indicators. "curve" adds the rest of the main effect, and "detail" more knots.
    "product" multiplies the first interaction factors of numeric variables, and "surface" all of them.
    "profile" multiplies the first variable's detailed curve by the second one's first factor.
    """

    kind: TermKind
    variables: tuple[int, ...]


def create_linear_terms(variables: Iterable[int]) -> list[Term]:
    return [Term("linear", (variable,)) for variable in variables]


def get_variables(terms: Iterable[Term]) -> tuple[int, ...]:
    """Return the distinct variables of `terms`, in order of first use."""
    return tuple(dict.fromkeys(variable for term in terms for variable in term.variables))


def expand_terms(terms: Iterable[Term]) -> list[Term]:
    """Return `terms` without duplicates, each preceded by the linear terms of its variables."""
    return list(dict.fromkeys(part for term in terms for part in (*create_linear_terms(term.variables), term)))


class TermBasis:
    """Single-precision columns, one array row per column. A basis for a subset of the rows shares the arrays."""

    def __init__(
        self, encoders: Sequence[Encoder], variables: Sequence[Variable], main: np.ndarray, factors: np.ndarray
    ) -> None:
        self.encoders, self._variables = encoders, variables
        self._main, self._factors, self._rows = main, factors, RowSubset(main.shape[1])
        self.main_widths = np.array([encoder.main_width for encoder in encoders], np.intp)
        self.linear_widths = np.array([encoder.linear_width for encoder in encoders], np.intp)
        self.factor_widths = np.array([encoder.factor_width for encoder in encoders], np.intp)
        self.main_starts = np.append(0, np.cumsum(self.main_widths))
        self._detail_by_variable: dict[int, np.ndarray] = {}

    @classmethod
    def from_view(cls, view: View, names: Sequence[str], context: ExecutionContext) -> Self:
        """Knots and contrasts depend on the features alone, so every fold can share them."""
        variables = [view.get_variable(name) for name in names]
        # The surplus rows are never written, and so take no memory.
        main, start = np.empty((sum(map(get_max_main_width, variables)), view.n_rows), np.float32), 0
        factors, encoders = np.zeros((len(names), FACTOR_COUNT, view.n_rows), np.float32), list[Encoder]()
        for index, variable in enumerate(variables):
            context.report_progress(index / len(names), "Encoding the columns")
            encoder, columns = fit_encoder(variable, view.get_original(variable.name).missing_mask)
            main[start : start + encoder.main_width], factors[index, : encoder.factor_width] = columns
            start += encoder.main_width
            encoders.append(encoder)
        return cls(encoders, variables, main[:start], factors)

    @classmethod
    def from_variables(
        cls,
        encoders: Sequence[Encoder],
        variables: Sequence[Variable],
        missing_masks: Sequence[np.ndarray],
        row_count: int,
    ) -> Self:
        main = np.empty((sum(encoder.main_width for encoder in encoders), row_count), np.float32)
        basis = cls(encoders, variables, main, np.zeros((len(encoders), FACTOR_COUNT, row_count), np.float32))
        for index, (encoder, variable) in enumerate(zip(encoders, variables, strict=True)):
            start, stop = basis.main_starts[index : index + 2]
            columns = encoder.encode_variable(variable, missing_masks[index])
            main[start:stop], basis._factors[index, : encoder.factor_width] = columns
        return basis

    @property
    def row_count(self) -> int:
        return self._rows.count

    @property
    def main(self) -> np.ndarray:
        """All main effects, stacked."""
        return self._take_rows(self._main)

    def get_variable(self, index: int) -> Variable:
        return self._variables[index].select_rows(self._rows)

    def get_factors(self, variables: Index = slice(None), degrees: Index = slice(None)) -> np.ndarray:
        """Index the array of variables × FACTOR_COUNT × rows, which is padded with zeros."""
        return self._take_rows(self._factors[variables, degrees])

    def project_main(self, vectors: np.ndarray) -> np.ndarray:
        """Return `main @ vectors.T`."""
        return self._main @ self._pad_rows(vectors).T

    def project_factors(self, vectors: np.ndarray, factor_count: int = FACTOR_COUNT) -> np.ndarray:
        """Return the products of `vectors` with each variable's leading factors, as vectors × variables × factors."""
        columns = self._factors[:, :factor_count].reshape(-1, self._main.shape[1])
        return (self._pad_rows(vectors) @ columns.T).reshape(len(vectors), -1, factor_count)

    def select_rows(self, mask: np.ndarray) -> Self:
        basis = copy.copy(self)
        basis._rows = RowSubset.from_mask(self._pad_rows(mask))
        return basis

    def select_variables(self, indices: Sequence[int]) -> Self:
        rows = [row for index in indices for row in range(*self.main_starts[index : index + 2])]
        encoders, variables = [self.encoders[index] for index in indices], list(map(self.get_variable, indices))
        return type(self)(encoders, variables, self._take_rows(self._main[rows]), self.get_factors(list(indices)))

    def stack_profile(self, variable: int) -> np.ndarray:
        """Return all the columns of a variable's detailed curve."""
        return self._take_rows(self._build_profile(variable))

    def stack_columns(self, terms: Sequence[Term]) -> tuple[np.ndarray, np.ndarray]:
        """Return the columns of `terms`, and each term's width."""
        blocks = [self._take_rows(self._build_columns(term)) for term in terms]
        columns = np.concatenate([np.empty((0, self.row_count), np.float32), *blocks])
        return columns, np.array([len(block) for block in blocks], np.intp)

    def _take_rows(self, columns: np.ndarray) -> np.ndarray:
        return columns if self._rows.indices is None else columns.take(self._rows.indices, axis=-1)

    def _pad_rows(self, vectors: np.ndarray) -> np.ndarray:
        """Insert zeros for the rows outside the subset, which is cheaper than copying the subset of every column."""
        if self._rows.indices is None:
            return vectors
        padded = np.zeros((*vectors.shape[:-1], self._main.shape[1]), vectors.dtype)
        padded[..., self._rows.indices] = vectors
        return padded

    def _build_profile(self, variable: int) -> np.ndarray:
        start, stop = self.main_starts[variable : variable + 2]
        return np.concatenate([self._main[start:stop], self._build_columns(Term("detail", (variable,)))])

    def _build_columns(self, term: Term) -> np.ndarray:
        first = term.variables[0]
        start, encoder = self.main_starts[first], self.encoders[first]
        match term.kind:
            case "linear":
                return self._main[start : start + encoder.linear_width]
            case "curve":
                return self._main[start + encoder.linear_width : start + encoder.main_width]
            case "detail":
                if first not in self._detail_by_variable:
                    self._detail_by_variable[first] = encoder.encode_detail(self._variables[first])
                return self._detail_by_variable[first]
            case "profile":
                return self._build_profile(first) * self._factors[term.variables[1], 0]
        widths = self.factor_widths if term.kind == "surface" else np.minimum(self.linear_widths, self.factor_widths)
        left, right = (self._factors[variable, : widths[variable]] for variable in term.variables)
        return (left[:, None] * right).reshape(-1, self._main.shape[1])
