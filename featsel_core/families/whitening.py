"""Stacked quadratic forms v′A⁺v, for testing many multi-term variables in a few array operations."""

from collections.abc import Iterator

import numpy as np


def group_by_width(widths: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each distinct width with the indices that have it."""
    for width in np.bincount(widths).nonzero()[0].tolist():
        yield width, (widths == width).nonzero()[0]


def whiten_vectors(matrices: np.ndarray, vectors: np.ndarray, min_eigenvalue: float) -> tuple[np.ndarray, np.ndarray]:
    """For stacks of symmetric matrices A and matrices V, return the rank of A and P such that P′P = V′A⁺V."""
    eigenvalues, eigenvectors = np.linalg.eigh(matrices)
    is_nonzero = eigenvalues > min_eigenvalue
    scales = np.sqrt(np.where(is_nonzero, eigenvalues, np.inf))
    return is_nonzero.sum(axis=1), eigenvectors.mT @ vectors / scales[..., None]


def whiten_by_complement(
    roots: np.ndarray, vectors: np.ndarray, min_eigenvalue: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return `whiten_vectors` for A = I − CC′, where `roots` stacks C, at a cost cubic in C's smaller dimension."""
    _, width, depth = roots.shape
    if width <= depth:
        return whiten_vectors(np.eye(width) - roots @ roots.mT, vectors, min_eigenvalue)
    squares, eigenvectors = np.linalg.eigh(roots.mT @ roots)
    is_null = 1 - squares <= min_eigenvalue
    complements = np.sqrt(np.where(is_null, 1, 1 - squares))
    gains = np.where(is_null, -1, 1 / (complements * (1 + complements)))
    directions = roots @ eigenvectors
    return width - is_null.sum(axis=1), vectors + directions @ (gains[..., None] * (directions.mT @ vectors))
