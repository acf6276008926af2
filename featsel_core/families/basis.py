"""An orthogonal basis of a model's terms, updated by Householder reflections."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

from featsel_core.families.whitening import group_by_width, whiten_by_complement, whiten_vectors
from featsel_core.study.factor import Factor

# For a group of variables: their indices among those tested, their ranks, and a stack of matrices P such that P′P is
# each variable's hypothesis sum of squares and cross-products.
type Projections = tuple[np.ndarray, np.ndarray, np.ndarray]

# For the eigenvalues of a few indicator columns' cross-products, whose rounding error is about 1e-15.
_MIN_EIGENVALUE = 1e-12
# On unit-norm columns, a smaller coefficient is rounding error and not a linear dependence.
_MIN_DEPENDENCE = 1e-6
# From this many terms, a variable is handled by blocked algorithms whose cost per step is not cubic in its width.
WIDE_TERM_COUNT = 48
MIN_INVERSE_SIZE = 64
# For eigenvalues that are obtained by subtraction from 1.
_MIN_COMPLEMENT_EIGENVALUE = 1e-10


class Basis:
    """Variables are indexed in the factor's order.

    The factor is kept rotated so that its first `rank` rows are each column's coordinates within the model, and
    the other rows are each column's residual. A step costs one pass over this small matrix, and because nothing is
    squared, it loses no more digits than a QR factorisation.
    """

    def __init__(self, factor: Factor, min_tolerance: float = 0.0) -> None:
        self.members: list[int] = []
        # The members' terms that add rank, and those that are linear combinations of them.
        self.terms: list[int] = []
        self.aliased: list[int] = []
        self.spans = [range(span.start, span.stop) for span in factor.terms.spans.values()]
        self.first_term = np.array([span.start for span in self.spans], np.intp)
        self.widths = np.array([len(span) for span in self.spans], np.intp)
        self._matrix = np.array(factor.root, order="C")
        self._tolerances = np.maximum(factor.tolerances, min_tolerance)
        # A member's rounding error propagates to every residual.
        self._members_tolerance = 0.0
        max_rank = min(len(self._matrix), factor.terms.count)
        # The inverse of the fitted terms' coordinates: row i is orthogonal to every fitted term but `terms[i]`.
        self._inverse = np.zeros((MIN_INVERSE_SIZE, MIN_INVERSE_SIZE))
        self.size = self._matrix.size
        # `terms` as an array, and each term's index in it, or -1.
        self._term_buffer, self._term_rows = np.zeros(max_rank + 1, np.intp), np.full(self._matrix.shape[1], -1)
        self._whitening_by_variable: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    @property
    def rank(self) -> int:
        return len(self.terms)

    @property
    def coordinates(self) -> np.ndarray:
        return self._matrix[: self.rank]

    @property
    def residuals(self) -> np.ndarray:
        return self._matrix[self.rank :]

    @property
    def inverse(self) -> np.ndarray:
        return self._inverse[: self.rank, : self.rank]

    def get_term_array(self) -> np.ndarray:
        return self._term_buffer[: self.rank].copy()

    def _append_terms(self, terms: list[int]) -> None:
        for term in terms:
            self._term_buffer[self.rank], self._term_rows[term] = term, self.rank
            self.terms.append(term)

    def get_tolerance(self, column: int) -> float:
        return max(float(self._tolerances[column]), self._members_tolerance)

    def add_variable(self, variable: int) -> int:
        return self.add_variables([variable])

    def add_variables(self, variables: Sequence[int]) -> int:
        """Return the rank that `variables` added."""
        previous_rank, terms = self.rank, [term for variable in variables for term in self.spans[variable]]
        self.members += variables
        remaining_terms = self._add_term_blocks(terms) if len(terms) >= WIDE_TERM_COUNT else terms
        self.aliased += [term for term in remaining_terms if not self._add_term(term)]
        return self.rank - previous_rank

    def remove_variable(self, variable: int) -> None:
        self.members.remove(variable)
        span = self.spans[variable]
        for term in span:
            if self._term_rows[term] >= 0:
                self._remove_term(term)
        self._members_tolerance = float(self._tolerances[self.get_term_array()].max(initial=0))
        self.aliased = [term for term in self.aliased if term not in span and not self._add_term(term)]

    def _add_term(self, term: int) -> bool:
        rank, residuals = self.rank, self.residuals
        reflector = residuals[:, term].copy()
        norm = math.sqrt(reflector @ reflector)
        if norm <= self.get_tolerance(term):
            return False
        self._reserve_terms(1)
        diagonal = -math.copysign(norm, reflector[0])
        reflector[0] -= diagonal
        _subtract_outer(residuals, reflector, reflector @ residuals, 1 / (norm * abs(reflector[0])))
        self._inverse[:rank, rank] = self.inverse @ self._matrix[:rank, term] / -diagonal
        self._inverse[rank, rank] = 1 / diagonal
        self._append_terms([term])
        self._members_tolerance = self.get_tolerance(term)
        return True

    def _add_term_blocks(self, new_terms: list[int]) -> list[int]:
        """Add terms by blocked QR, up to each linear dependence. Return the terms that are left for `_add_term`."""
        terms = np.array(new_terms)
        while True:
            tolerances = np.maximum(self._tolerances[terms], self._members_tolerance)
            adds_rank = np.einsum("ij,ij->j", self.residuals, self.residuals)[terms] > tolerances**2
            terms, tolerances = terms[adds_rank], tolerances[adds_rank]
            if (count := min(len(terms), len(self.residuals))) < WIDE_TERM_COUNT:
                return [term for term in new_terms if self._term_rows[term] < 0]
            columns = np.asfortranarray(self.residuals.take(terms[:count], axis=1))
            reflectors, scales, _ = lapack.dgeqrt(min(count, 96), columns, overwrite_a=True)
            is_dependent = np.abs(reflectors.diagonal()) <= tolerances[:count]
            count = max(int(is_dependent.argmax()), 1) if is_dependent.any() else count
            self._apply_reflectors(terms[:count], reflectors[:, :count], scales[:count, :count])
            terms = terms[count:]

    def _apply_reflectors(self, terms: np.ndarray, reflectors: np.ndarray, scales: np.ndarray) -> None:
        """Add `terms`, given the output of `dgeqrt` for their residuals."""
        rank, residuals, count = self.rank, self.residuals, len(terms)
        self._reserve_terms(count)
        others = np.setdiff1d(np.arange(residuals.shape[1]), terms)
        residuals[:, others] = lapack.dgemqrt(reflectors, scales, residuals[:, others], trans="T")[0]
        triangle = np.tril(reflectors.T).T
        residuals[:, terms] = triangle
        inverse = lapack.dtrtri(triangle[:count], overwrite_c=True)[0]
        self._inverse[:rank, rank : rank + count] = -(self.inverse @ self._matrix[:rank, terms]) @ inverse
        self._inverse[rank : rank + count, rank : rank + count] = inverse
        self._append_terms(terms.tolist())
        self._members_tolerance = max(self._members_tolerance, float(self._tolerances[terms].max()))

    def _remove_term(self, term: int) -> None:
        """Reflect the unique direction of `term` onto the last model row, which becomes a residual row."""
        last, row = self.rank - 1, int(self._term_rows[term])
        inverse = self._inverse[: last + 1]
        reflector = inverse[row] / math.sqrt(inverse[row] @ inverse[row])
        reflector[last] += math.copysign(1, reflector[last])
        scale = 1 / abs(reflector[last])
        _subtract_outer(self.coordinates, reflector[: last + 1], reflector[: last + 1] @ self.coordinates, scale)
        _subtract_outer(inverse, inverse @ reflector, reflector, scale)
        inverse[row] = inverse[last]
        inverse[last] = inverse[:, last] = 0
        self.terms[row] = self._term_buffer[row] = self.terms[last]
        self._term_rows[self.terms[last]], self._term_rows[term] = row, -1
        self.terms.pop()
        if len(self._inverse) > max(1.3 * last, MIN_INVERSE_SIZE):
            # Updates pass over whole rows of the buffer, so its size follows the rank.
            self._resize_inverse(last + 8)

    def _resize_inverse(self, size: int) -> None:
        inverse, self._inverse = self.inverse, np.zeros((size, size))
        self.inverse[:] = inverse

    def _reserve_terms(self, count: int) -> None:
        if self.rank + count > len(self._inverse):
            self._resize_inverse(int(1.2 * self.rank) + count)

    def compute_entry_effects(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rank that each candidate would add, and the fraction of the total sum of squares it explains."""
        ranks, explained = np.empty(len(candidates), np.intp), np.empty(len(candidates))
        for indices, group_ranks, projections in self.project_entries(candidates, self.residuals[:, -1:]):
            ranks[indices], explained[indices] = group_ranks, np.einsum("gij,gij->g", projections, projections)
        return ranks, explained

    def project_entries(self, candidates: np.ndarray, responses: np.ndarray) -> Iterator[Projections]:
        """Project the m columns of `responses`, in residual coordinates, on the directions that each candidate adds."""
        residuals = self.residuals
        cross_products = (responses.T @ residuals).T
        for width, indices in group_by_width(self.widths[candidates]):
            first_terms = self.first_term[candidates[indices]]
            if width <= 1:
                squares = np.einsum("ij,ij->j", residuals, residuals)[first_terms]
                adds_rank = squares > np.maximum(self._tolerances[first_terms], self._members_tolerance) ** 2
                adds_rank &= width > 0
                norms = np.sqrt(np.where(adds_rank, squares, np.inf))
                yield indices, adds_rank.astype(np.intp), (cross_products[first_terms] / norms[:, None])[:, None]
            elif width >= WIDE_TERM_COUNT:
                for index in indices:
                    yield np.array([index]), *self._project_wide_entry(candidates[index], cross_products)
            else:
                terms = first_terms[:, None] + np.arange(width)
                columns = residuals.T[terms]
                min_eigenvalue = max(_MIN_EIGENVALUE, self._members_tolerance**2)
                yield indices, *whiten_vectors(columns @ columns.mT, cross_products[terms], min_eigenvalue)

    def _project_wide_entry(self, variable: int, cross_products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if variable not in self._whitening_by_variable:
            span = self.spans[variable]
            columns = self._matrix[:, span.start : span.stop]
            products = blas.dsyrk(1, np.ascontiguousarray(columns).T)
            triangle, pivots, rank, _ = lapack.dpstrf(products, tol=_MIN_COMPLEMENT_EIGENVALUE, overwrite_a=True)
            rank = rank if columns.any() else 0
            self._whitening_by_variable[variable] = span.start + pivots[:rank] - 1, triangle[:rank, :rank]
        terms, triangle = self._whitening_by_variable[variable]
        vectors = np.hstack([self.coordinates.T[terms], cross_products[terms]])
        whitened = solve_triangular(triangle, vectors, trans="T", check_finite=False)[None]
        min_eigenvalue = max(_MIN_COMPLEMENT_EIGENVALUE, self._members_tolerance**2)
        return whiten_by_complement(whitened[..., : self.rank], whitened[..., self.rank :], min_eigenvalue)

    def compute_removal_effects(self, members: np.ndarray, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the decrease in rank and in the sum of squares of `coordinates` from removing each member."""
        ranks, effects = np.empty(len(members), np.intp), np.empty(len(members))
        for indices, group_ranks, projections in self.project_removals(members, coordinates[:, None]):
            ranks[indices], effects[indices] = group_ranks, np.einsum("gij,gij->g", projections, projections)
        return ranks, effects

    def project_removals(self, members: np.ndarray, responses: np.ndarray) -> Iterator[Projections]:
        """Project the m columns of `responses`, in model coordinates, on the directions unique to each member."""
        inverse, term_rows = self.inverse, self._term_rows
        slopes = inverse @ responses
        # The last entry stands for the row -1 of a term that is not fitted.
        is_entangled = np.ones(self.rank + 1, bool)
        is_entangled[:-1] = self._compute_dependence_mask(self.aliased).any(axis=1) if self.aliased else False
        for width, indices in group_by_width(self.widths[members]):
            rows = term_rows[self.first_term[members[indices], None] + np.arange(width)]
            is_simple = ~is_entangled[rows].any(axis=1) & (0 < width < WIDE_TERM_COUNT)
            if not is_simple.all():
                for index in indices[~is_simple]:
                    yield np.array([index]), *self._project_removal(members[index], responses)
                indices, rows = indices[is_simple], rows[is_simple]
                if not len(indices):
                    continue
            if width == 1:
                projections = slopes[rows] / np.sqrt(np.vecdot(inverse, inverse))[rows, None]
            else:
                projections = np.linalg.solve(np.linalg.qr(inverse[rows].mT, mode="r").mT, slopes[rows])
            yield indices, np.full(len(indices), width), projections

    def _project_removal(self, member: int, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        span = self.spans[member]
        other_terms = [term for term in (*self.terms, *self.aliased) if term not in span]
        if len(span) < max(WIDE_TERM_COUNT, len(other_terms)):
            projections = self.compute_unique_directions(member) @ responses
            return np.array([len(projections)]), projections[None]
        # The other members span fewer dimensions, so the residual on them is cheaper than the unique directions.
        vectors, singular_values, _ = np.linalg.svd(self.coordinates[:, other_terms], full_matrices=False)
        vectors = vectors[:, singular_values > self._members_tolerance]
        rank = self.rank - vectors.shape[1]
        return np.array([rank]), (responses - vectors @ (vectors.T @ responses))[None] * (rank > 0)

    def compute_unique_directions(self, member: int) -> np.ndarray:
        """Return orthonormal rows, in model coordinates, that span the complement of the other members."""
        span = self.spans[member]
        rows = [row for row, term in enumerate(self.terms) if term in span]
        directions = np.linalg.qr(self.inverse[rows].T)[0].T
        aliased_terms = [term for term in self.aliased if term not in span]
        if not aliased_terms or not rows:
            return directions
        left_vectors, singular_values, _ = np.linalg.svd(directions @ self.coordinates[:, aliased_terms])
        return left_vectors.T[np.count_nonzero(singular_values > self._members_tolerance) :] @ directions

    def find_dependencies(self, variable: int, min_coefficient: float = _MIN_DEPENDENCE) -> list[int]:
        """Return the other members with a coefficient above `min_coefficient` in the projection of `variable`."""
        used = self.get_term_array()[
            self._compute_dependence_mask(list(self.spans[variable]), min_coefficient).any(axis=1)
        ]
        owners = set((np.searchsorted(self.first_term, used, side="right") - 1).tolist())
        return sorted(owners - {variable})

    def _compute_dependence_mask(self, terms: list[int], min_coefficient: float = _MIN_DEPENDENCE) -> np.ndarray:
        return np.abs(self.inverse @ self.coordinates[:, terms]) > min_coefficient


def _subtract_outer(matrix: np.ndarray, left: np.ndarray, right: np.ndarray, scale: float) -> None:
    """Update `matrix` in place. It must consist of whole rows of a C-ordered array."""
    blas.dger(-scale, right, left, a=matrix.T, overwrite_a=True)
