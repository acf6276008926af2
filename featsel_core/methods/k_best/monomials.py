"""Monomials in colexicographic order, so that those of the first j variables form a prefix.

Variable 0 is the constant 1. Every monomial then has exactly `degree` factors, and monomial 0 is the intercept.
"""

from functools import cache
from itertools import permutations
from math import comb

import numpy as np


@cache
def count_monomials(factor_count: int, degree: int) -> int:
    """`factor_count` includes the constant, here and in `list_monomials`."""
    return comb(factor_count + degree - 1, degree)


def list_monomials(factor_count: int, degree: int) -> np.ndarray:
    """Return one row per monomial, with its factor indices in ascending order."""
    factors = np.arange(factor_count)[:, None]
    for lower_degree in range(1, degree):
        sizes = [count_monomials(last_factor + 1, lower_degree) for last_factor in range(factor_count)]
        prefixes = np.concatenate([factors[:size] for size in sizes])
        factors = np.column_stack([prefixes, np.repeat(np.arange(factor_count), sizes)])
    return factors


def evaluate_monomials(variables: np.ndarray, degree: int, out: np.ndarray) -> np.ndarray:
    """Fill `out` with one row per monomial. `variables` has one row per factor."""
    if degree == 1:
        out[:] = variables
        return out
    lower_monomials = variables
    if degree > 2:
        lower_monomials = evaluate_monomials(
            variables, degree - 1, np.empty((count_monomials(len(variables), degree - 1), out.shape[1]), out.dtype)
        )
    start = 0
    for last_factor, values in enumerate(variables):
        size = count_monomials(last_factor + 1, degree - 1)
        np.multiply(lower_monomials[:size], values, out=out[start : start + size])
        start += size
    return out


def build_lookup_table(factors: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return a symmetric array that maps any permutation of a row of `factors` to its entry of `values`."""
    table = np.empty((factors.max() + 1,) * factors.shape[1], np.intp)
    for order in permutations(factors.T):
        table[order] = values
    return table
