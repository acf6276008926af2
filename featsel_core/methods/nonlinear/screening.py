"""Choose the terms that are measured exactly, by their correlation with the residuals."""

from collections.abc import Container, Sequence

import numpy as np

from featsel_core.methods.nonlinear.encoding import FACTOR_COUNT
from featsel_core.methods.nonlinear.greedy import orthonormalize_rows
from featsel_core.methods.nonlinear.terms import Term, TermBasis, create_linear_terms

MAX_LINEAR_COLUMNS = 120
MAX_CURVES = 25
MAX_DETAILS = 4
MAX_PROFILES = 2
MIN_ROWS_FOR_DETAIL = 500
# The model's first variables are paired with every other variable at full degree.
MAX_PARTNERS = 10
MAX_PRODUCTS, MAX_SURFACES, MAX_UNANCHORED_PAIRS = 20, 10, 10
# In standard deviations of a noise term's score.
MIN_CURVE_SCORE, MIN_PAIR_SCORE, MIN_PROFILE_SCORE = 1.0, 2.0, 6.0
MAX_RESPONSE_DIRECTIONS = 4
# Variables² × rows for each response direction of the all-pairs product; above it, rows are skipped.
MAX_PAIR_PRODUCTS = 2e10


def score_main_effects(basis: TermBasis, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the normal score of each variable's line, and of the rest of its curve.

    `scores` are the row scores: uncorrelated directions, each with a unit sum of squares.
    """
    totals = np.append(0, np.cumsum(np.square(basis.project_main(scores), dtype=np.float64).sum(axis=1)))
    starts = basis.main_starts
    linear_ends, curve_widths = starts[:-1] + basis.linear_widths, basis.main_widths - basis.linear_widths
    return (
        standardize_chi2(totals[linear_ends] - totals[starts[:-1]], basis.linear_widths * len(scores)),
        standardize_chi2(totals[starts[1:]] - totals[linear_ends], curve_widths * len(scores)),
    )


def screen_main_effects(basis: TermBasis, scores: np.ndarray, members: Sequence[int]) -> list[Term]:
    linear, curved = score_main_effects(basis, scores)
    curve_widths = basis.main_widths - basis.linear_widths
    order = _sort_descending(np.maximum(linear, curved))
    order = order[basis.linear_widths[order] > 0]
    fits_budget = np.cumsum(basis.linear_widths[order]) - basis.linear_widths[order] < MAX_LINEAR_COLUMNS
    terms = create_linear_terms(order[fits_budget].tolist())
    curves = _sort_descending(curved)[:MAX_CURVES]
    terms += [Term("curve", (variable,)) for variable in curves[curved[curves] > MIN_CURVE_SCORE].tolist()]
    if basis.row_count >= MIN_ROWS_FOR_DETAIL:
        for variable in [member for member in members if curve_widths[member] > 1][:MAX_DETAILS]:
            terms += [Term("curve", (variable,)), Term("detail", (variable,))]
    return terms


def screen_interactions(
    basis: TermBasis, scores: np.ndarray, members: Sequence[int], excluded: Container[Term], all_pairs: bool
) -> list[Term]:
    """With `all_pairs`, also screen pairs with no member in the model, which is how XOR is found."""
    if len(scores) > MAX_RESPONSE_DIRECTIONS:
        leading = np.linalg.svd(basis.project_factors(scores, 1)[..., 0], full_matrices=True)[0][
            :, :MAX_RESPONSE_DIRECTIONS
        ]
        scores = leading.T @ scores
    score_by_term: dict[Term, float] = {}
    if partners := list(members[:MAX_PARTNERS]):
        weighted = basis.get_factors(partners).reshape(-1, basis.row_count) * scores[:, None]
        products = basis.project_factors(weighted.reshape(-1, basis.row_count))
        squares = np.square(products).reshape(len(scores), len(partners), FACTOR_COUNT, -1, FACTOR_COUNT).sum(axis=0)
        df = np.outer(basis.factor_widths[partners], basis.factor_widths) * len(scores)
        surfaces = standardize_chi2(squares.sum(axis=(1, 3)), df)
        for kind, table in ("surface", surfaces), ("product", standardize_chi2(squares[:, 0, :, 0], len(scores))):
            for index in _sort_descending(table.ravel())[: 3 * MAX_PRODUCTS].tolist():
                first, second = partners[index // table.shape[1]], index % table.shape[1]
                if first != second:
                    score_by_term[Term(kind, (min(first, second), max(first, second)))] = table.flat[index]  # type: ignore[arg-type]
    if all_pairs:
        for pair, score in _screen_all_pairs(basis, scores):
            score_by_term[Term("product", pair)] = score_by_term[Term("surface", pair)] = score
    ranked = sorted(score_by_term, key=score_by_term.__getitem__, reverse=True)
    ranked = [term for term in ranked if score_by_term[term] > MIN_PAIR_SCORE and term not in excluded]
    products_kept = [term for term in ranked if term.kind == "product"][:MAX_PRODUCTS]
    return products_kept + [term for term in ranked if term.kind == "surface"][:MAX_SURFACES]


def screen_profiles(basis: TermBasis, scores: np.ndarray, entered: Sequence[Term]) -> list[Term]:
    """Find the variables that change the shape of a curve which needed detail, such as a daily pattern."""
    terms = []
    for variable in [term.variables[0] for term in entered if term.kind == "detail"][:MAX_PROFILES]:
        columns = basis.stack_profile(variable)
        columns = orthonormalize_rows(columns.astype(np.float64)).astype(np.float32) * np.sqrt(
            np.float32(basis.row_count)
        )
        squares = sum(np.square(basis.project_factors(columns * direction, 1)).sum(axis=(0, 2)) for direction in scores)
        partner_scores = standardize_chi2(np.asarray(squares), len(columns) * len(scores))
        partner_scores[variable] = -np.inf
        partners = _sort_descending(partner_scores)[:MAX_PROFILES].tolist()
        terms += [Term("profile", (variable, other)) for other in partners if partner_scores[other] > MIN_PROFILE_SCORE]
    return terms


def get_pair_columns(basis: TermBasis) -> tuple[np.ndarray, np.ndarray]:
    """Return the variable of each column, and the columns: a numeric variable's ranks, or leading level contrasts."""
    widths = np.minimum(basis.linear_widths, basis.factor_widths)
    owners, degrees = np.nonzero(np.arange(FACTOR_COUNT) < widths[:, None])
    return owners, basis.get_factors(owners, degrees)


def sum_squared_pair_products(rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the sum of (Zᵀ diag(s) Z)² over the rows s of `scores`. `rows` is Z: rows × pair columns."""
    squares = np.zeros((rows.shape[1],) * 2, rows.dtype)
    for direction in scores:
        # Split by sign, the product is a difference of two symmetric ones, which take half the time.
        positive, negative = rows[direction > 0], rows[direction < 0]
        positive *= np.sqrt(direction[direction > 0, None])
        negative *= np.sqrt(-direction[direction < 0, None])
        squares += np.square(positive.T @ positive - negative.T @ negative)
    return squares


def _screen_all_pairs(basis: TermBasis, scores: np.ndarray) -> list[tuple[tuple[int, int], float]]:
    owners, columns = get_pair_columns(basis)
    step = 1 + int(len(owners) ** 2 * basis.row_count / MAX_PAIR_PRODUCTS)
    squares = sum_squared_pair_products(np.ascontiguousarray(columns.T[::step]), scores[:, ::step]) * step
    table = np.where(owners[:, None] < owners, squares, 0).ravel()
    count = min(MAX_UNANCHORED_PAIRS, len(table))
    best = np.sort(np.argpartition(-table, count - 1)[:count]) if count else np.zeros(0, np.intp)
    pair_scores = standardize_chi2(table[best], len(scores)).tolist()
    pairs = zip(owners[best // len(owners)].tolist(), owners[best % len(owners)].tolist(), strict=True)
    return list(zip(pairs, pair_scores, strict=True))


def standardize_chi2(statistics: np.ndarray, df: np.ndarray | int) -> np.ndarray:
    """Return the Wilson–Hilferty normal scores, which are comparable across degrees of freedom."""
    variance = 2 / (9 * np.maximum(df, 1))
    scores = (np.cbrt(statistics / np.maximum(df, 1)) - 1 + variance) / np.sqrt(variance)
    return np.where(np.asarray(df) > 0, scores, -np.inf)


def _sort_descending(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, kind="stable")
