"""Branch and bound for the lowest residual sum of squares (RSS) of each size, on batches of nodes.

A node is a model and the variables that may still be dropped from it, the free ones. It holds a square root of the
inverse cross-products, one row per free term, so that dropping a variable is a projection and nothing is squared.
With the free variables sorted by the RSS that dropping each would add, a child drops one of them, keeps the costlier
ones for good, and leaves the cheaper ones free.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr, solve_triangular

from featsel_core.methods.best_subset.bounds import bound_max_eigenvalues, compute_min_costs
from featsel_core.runtime.context import ExecutionContext

# A model replaces the incumbent only if its RSS is lower by more than rounding error.
RELATIVE_TOLERANCE = 1e-10
ABSOLUTE_TOLERANCE = 1e-15
# The cells that the children of one batch may need.
MAX_BATCH_CELLS = 2**21
# In the units of `Model.work`: the interpreter overhead of a batch and of a shape of its children.
BATCH_WORK = 2e5
SHAPE_WORK = 3e4
MIN_DOMINANT_WIDTH = 20


class _Nodes(NamedTuple):
    """Nodes of one shape. The first axis of every array is the node."""

    # Free terms × coordinates, and responses × coordinates.
    rows: np.ndarray
    responses: np.ndarray
    # The variable of each row. A variable's rows are adjacent.
    owners: np.ndarray
    is_member: np.ndarray
    sizes: np.ndarray
    rss: np.ndarray
    # The node's share of the search, for progress reports.
    shares: np.ndarray

    def select_nodes(self, indices: np.ndarray | slice) -> _Nodes:
        return _Nodes(*(values[indices] for values in self))


class SubsetSearch:
    """The incumbents of each size up to `max_size`, counted in terms.

    `matrix` has the cross-products of the terms, grouped by `widths`, followed by those of the responses. A ridge of
    `tolerances`, each term's rounding error, makes linearly dependent terms invertible.
    """

    def __init__(
        self, matrix: np.ndarray, widths: np.ndarray, tolerances: np.ndarray, max_size: int, max_variables: int
    ) -> None:
        self.work = 0.0
        self._matrix, self._widths, self._tolerances = matrix, widths, tolerances
        self._max_variables = max_variables
        self._owners = np.repeat(np.arange(len(widths)), widths)
        # -inf marks a size that no model may have, so that it keeps no node alive.
        self._best_rss = np.where(_find_feasible_sizes(widths, max_size, max_variables), np.inf, -np.inf)
        self._best_members = np.zeros((len(self._best_rss), len(widths)), bool)
        self._pending: defaultdict[tuple[int, ...], list[_Nodes]] = defaultdict(list)
        self._pending_bytes = 0

    def get_best_subsets(self) -> list[np.ndarray]:
        """Return the variables of each size's incumbent, from the smallest size."""
        return [np.flatnonzero(members) for members in self._best_members[np.isfinite(self._best_rss)]]

    def search_variables(self, variables: np.ndarray, max_work: float, context: ExecutionContext) -> bool:
        """Search the subsets of `variables`, starting from its prefixes. Return False if `max_work` ran out."""
        self._pending.clear()
        self._pending_bytes = 0
        is_free = get_free_widths(self._widths[variables]) > 0
        branches: list[list[int]] = [[]] if is_free.all() else [[], variables[~is_free].tolist()]
        for kept in branches:
            root = self._create_root(kept, variables[is_free], 1 / len(branches))
            self._update_incumbents(root, root.responses[:, :, ::-1], root.owners[:, ::-1])
            self._push_nodes(root)
        finished_share = 0.0
        while self._pending:
            if self.work > max_work:
                return False
            context.report_progress(min(max(finished_share, self.work / max_work), 1.0), "Searching the subsets")
            finished_share += self._expand_nodes(self._pop_nodes(context.limits.max_subset_bytes))
        return True

    def _create_root(self, kept: list[int], free: np.ndarray, share: float) -> _Nodes:
        variables = [*kept, *free]
        terms = np.concatenate([np.flatnonzero(self._owners == variable) for variable in variables])
        count, free_terms = len(terms), slice(self._widths[kept].sum(), len(terms))
        columns = np.column_stack([self._matrix[:, terms], self._matrix[:, len(self._owners) :]])
        ridge = np.eye(count, columns.shape[1]) * self._tolerances[terms, None]
        triangle = qr(np.vstack([columns, ridge]), mode="r", check_finite=False)[0]
        free_triangle = triangle[free_terms, free_terms]
        return _Nodes(
            solve_triangular(free_triangle, np.eye(len(free_triangle)), check_finite=False)[None],
            triangle[free_terms, count:].T[None],
            self._owners[terms[free_terms]][None],
            np.isin(np.arange(len(self._widths)), variables)[None],
            np.array([count]),
            np.array([np.square(triangle[count:, count:]).sum()]),
            np.array([share]),
        )

    def _push_nodes(self, nodes: _Nodes) -> None:
        self._pending[nodes.rows.shape[1:]].append(nodes)
        self._pending_bytes += sum(values.nbytes for values in nodes)

    def _pop_nodes(self, max_bytes: int) -> _Nodes:
        """The largest shape gives full batches. Beyond `max_bytes`, the smallest makes the search depth-first."""
        shape = (min if self._pending_bytes > max_bytes else max)(self._pending)
        parts, batch, capacity = self._pending[shape], [], 1 + 3 * MAX_BATCH_CELLS // (shape[1] + 4) ** 3
        while parts and capacity > 0:
            part = parts.pop()
            if len(part.rss) > capacity:
                parts.append(part.select_nodes(slice(capacity, None)))
            batch.append(part.select_nodes(slice(capacity)))
            capacity -= len(part.rss)
        if not parts:
            del self._pending[shape]
        nodes = _Nodes(*map(np.concatenate, zip(*batch, strict=True)))
        self._pending_bytes -= sum(values.nbytes for values in nodes)
        return nodes

    def _expand_nodes(self, nodes: _Nodes) -> float:
        """Queue the children that may hold a better model, and return the share of the search that is finished."""
        node_count, term_count, coordinate_count = nodes.rows.shape
        self.work += BATCH_WORK + node_count * (1500 + term_count * coordinate_count * (15 + term_count / 6))
        total_share = float(nodes.shares.sum())
        nodes, costs = self._sort_terms(nodes)
        max_eigenvalues, widths = bound_max_eigenvalues(nodes.rows), self._widths[nodes.owners]
        # Dropping some variables adds at least the sum of their costs, divided by the largest eigenvalue.
        min_costs = compute_min_costs(costs, widths * _find_first_terms(nodes.owners))
        bounds = nodes.rss[:, None] + min_costs[:, -1] / max_eigenvalues[:, None]
        is_alive = (bounds < self._get_thresholds(nodes.sizes, term_count)).any(axis=1)
        if not is_alive.any():
            return total_share
        nodes = _triangularize_rows(nodes.select_nodes(is_alive))
        self._update_incumbents(nodes, nodes.responses, nodes.owners)
        return total_share - self._push_children(nodes, costs[is_alive], min_costs[is_alive], max_eigenvalues[is_alive])

    def _get_thresholds(self, sizes: np.ndarray, count: int) -> np.ndarray:
        """Return the RSS to beat at each of `sizes`, and at each of the `count` − 1 sizes below it."""
        thresholds = self._best_rss * (1 - RELATIVE_TOLERANCE) - ABSOLUTE_TOLERANCE
        return thresholds.take(sizes[..., None] - np.arange(count), mode="clip")

    def _sort_terms(self, nodes: _Nodes) -> tuple[_Nodes, np.ndarray]:
        """Orthonormalise each variable's rows, and sort by cost: the RSS that dropping it adds, per term."""
        rows = nodes.rows / np.sqrt(np.einsum("nij,nij->ni", nodes.rows, nodes.rows))[..., None]
        costs = np.square(rows @ nodes.responses.mT).sum(axis=2)
        widths = self._widths[nodes.owners] * _find_first_terms(nodes.owners)
        for width in np.unique(widths[widths > 1]):
            indices, starts = np.nonzero(widths == width)
            block = indices[:, None], starts[:, None] + np.arange(width)
            rows[block] = orthonormal = np.linalg.qr(rows[block].mT)[0].mT
            costs[block] = np.square(orthonormal @ nodes.responses[indices].mT).sum(axis=(1, 2))[:, None] / width
            self.work += SHAPE_WORK + len(indices) * 2000 + orthonormal.size * (10 + width / 4)
        order = np.arange(len(rows))[:, None], costs.argsort(axis=1, kind="stable")
        return nodes._replace(rows=rows[order], owners=nodes.owners[order]), costs[order]

    def _update_incumbents(self, nodes: _Nodes, responses: np.ndarray, owners: np.ndarray) -> None:
        """Try each model that drops a prefix of `owners`. A term then adds its squares in `responses` to the RSS."""
        rss = np.column_stack([nodes.rss, np.square(responses).sum(axis=1)]).cumsum(axis=1)
        is_first = np.column_stack([_find_first_terms(owners), np.ones(len(rss), bool)])
        variable_counts = nodes.is_member.sum(axis=1)[:, None] - is_first.cumsum(axis=1) + 1
        is_better = rss < self._get_thresholds(nodes.sizes, rss.shape[1])
        indices, dropped_counts = np.nonzero(is_better & is_first & (variable_counts <= self._max_variables))
        order = rss[indices, dropped_counts].argsort(kind="stable")
        sizes, firsts = np.unique((nodes.sizes[indices] - dropped_counts)[order], return_index=True)
        for size, index, count in zip(sizes, indices[order[firsts]], dropped_counts[order[firsts]], strict=True):
            self._best_rss[size], self._best_members[size] = rss[index, count], nodes.is_member[index]
            self._best_members[size, owners[index, :count]] = False

    def _push_children(
        self, nodes: _Nodes, costs: np.ndarray, min_costs: np.ndarray, max_eigenvalues: np.ndarray
    ) -> float:
        """Return the share of the search that the queued children take."""
        term_count, is_first = costs.shape[1], _find_first_terms(nodes.owners)
        widths = self._widths[nodes.owners]
        ordinals = is_first.cumsum(axis=1)
        kept_counts = nodes.is_member.sum(axis=1)[:, None] - ordinals
        parents, starts = np.nonzero(is_first & (kept_counts < self._max_variables))
        widths = widths[parents, starts]
        added_rss = (costs[parents, starts] * widths)[:, None]
        free_costs = min_costs[parents, np.minimum(ordinals[parents, starts], min_costs.shape[1]) - 1]
        child_bounds = nodes.rss[parents, None] + np.maximum(
            added_rss, (free_costs + added_rss) / max_eigenvalues[parents, None]
        )
        # A child's smallest model, which drops all of its free terms, is a prefix and has been tried.
        is_open = child_bounds < self._get_thresholds(nodes.sizes[parents] - widths, term_count)
        is_alive = (is_open & (np.arange(term_count) < starts[:, None])).any(axis=1)
        parents, starts, widths, added_rss = parents[is_alive], starts[is_alive], widths[is_alive], added_rss[is_alive]
        shares = nodes.shares[parents] / (np.bincount(parents)[parents] + 1)
        shapes = starts * (term_count + 1) + widths
        for shape in np.unique(shapes).tolist():
            has_shape, (start, width) = shapes == shape, divmod(shape, term_count + 1)
            indices, stop = parents[has_shape], start + width
            rows, dropped = nodes.rows[indices, :start, :stop], nodes.rows[indices, start:stop, :stop]
            is_member = nodes.is_member[indices]
            is_member[np.arange(len(indices)), nodes.owners[indices, start]] = False
            self.work += SHAPE_WORK
            self._push_nodes(
                _Nodes(
                    rows - rows @ dropped.mT @ dropped,
                    nodes.responses[indices, :, :stop],
                    nodes.owners[indices, :start],
                    is_member,
                    nodes.sizes[indices] - width,
                    nodes.rss[indices] + added_rss[has_shape, 0],
                    shares[has_shape],
                )
            )
        return float(shares.sum())


def get_free_widths(widths: np.ndarray) -> np.ndarray:
    """Replace a dominant width by 0. A node's cost is cubic in its terms, so that variable gets a root of its own."""
    return widths * ((widths <= max(MIN_DOMINANT_WIDTH, widths.sum() / 2)) | (len(widths) == 1))


def _find_feasible_sizes(widths: np.ndarray, max_size: int, max_variables: int) -> np.ndarray:
    """Return whether each size from 0 is a sum of at most `max_variables` of `widths`."""
    min_counts = np.append(0, np.full(widths.sum(), np.inf))
    for width in widths:
        min_counts[width:] = np.minimum(min_counts[width:], min_counts[:-width] + 1)
    return (min_counts <= max_variables) & (np.arange(len(min_counts)) <= max_size)


def _find_first_terms(owners: np.ndarray) -> np.ndarray:
    is_first = np.ones(owners.shape, bool)
    np.not_equal(owners[:, 1:], owners[:, :-1], out=is_first[:, 1:])
    return is_first


def _triangularize_rows(nodes: _Nodes) -> _Nodes:
    """Rotate the coordinates so that the first k rows span the first k of them."""
    term_count = nodes.rows.shape[1]
    rotated = np.linalg.qr(np.concatenate([nodes.rows, nodes.responses], axis=1).mT, mode="r").mT[:, :, :term_count]
    return nodes._replace(rows=rotated[:, :term_count], responses=rotated[:, term_count:])
