"""The two parts of the lower bound on the RSS that dropping some variables adds."""

import numpy as np

# For the bound on an eigenvalue, which each squaring tightens.
SQUARING_COUNT = 5


def compute_min_costs(costs: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Return nodes × k × d: the lowest total cost of exactly d terms from the first k variables, or infinity.

    `costs` are sorted and per term; `widths` is 0 except at a variable's first term. If every width is 1, only the
    last k is returned, which holds for each k above d.
    """
    node_count, term_count = costs.shape
    if widths.all():
        return (costs.cumsum(axis=1) - costs)[:, None]
    nodes, terms = np.nonzero(widths)
    ordinals = (widths > 0).cumsum(axis=1)[nodes, terms] - 1
    shifts, totals = (
        np.zeros((ordinals.max() + 1, node_count, 1), np.intp),
        np.zeros((ordinals.max() + 1, node_count, 1)),
    )
    shifts[ordinals, nodes, 0], totals[ordinals, nodes, 0] = widths[nodes, terms], (costs * widths)[nodes, terms]
    # The knapsack recurrence. The left half stays infinite, for the negative term counts.
    tables = np.full((len(shifts) + 1, node_count, 2 * term_count), np.inf)
    tables[0, :, term_count] = 0
    indices = np.arange(tables[0].size).reshape(node_count, -1)[:, term_count:]
    for previous, table, shift, total in zip(tables, tables[1:], shifts, totals, strict=False):
        np.minimum(previous[:, term_count:], previous.take(indices - shift) + total, out=table[:, term_count:])
    return tables[..., term_count:].swapaxes(0, 1)


def bound_max_eigenvalues(rows: np.ndarray) -> np.ndarray:
    """Bound the largest eigenvalue of the unit `rows`' Gram matrix G by the Frobenius norm of a power of G − I/2.

    With that shift, no eigenvalue near 0 outweighs the largest, which is at least 1.
    """
    power = rows @ rows.mT - np.eye(rows.shape[1]) / 2
    for _ in range(SQUARING_COUNT):
        power = power @ power
    return 0.5 + np.einsum("nij,nij->n", power, power) ** 0.5 ** (SQUARING_COUNT + 1)
