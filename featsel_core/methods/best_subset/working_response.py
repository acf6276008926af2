"""The weighted least-squares problem that approximates a likelihood near one fit."""

from dataclasses import replace

import numpy as np
from scipy import linalg

from featsel_core.families.glm import RANK_TOLERANCE
from featsel_core.families.likelihood import Likelihood
from featsel_core.families.model import Fit
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.design import Design
from featsel_core.study.factor import Factor
from featsel_core.study.view import View

# Keeps a class contrast that the fit determines exactly from outweighing all others without bound.
MIN_WITHIN_FRACTION = 1e-3


def whiten_responses(fit: Fit, factor: Factor) -> Factor:
    """Scale the responses by their residual cross-products E₀ at `fit`: near it, tr(E₀⁻¹E) orders as det(E) does."""
    terms, responses = np.hsplit(factor.root, [factor.terms.count])
    responses = linalg.orth(responses, rcond=RANK_TOLERANCE)
    residuals = responses - terms[:, fit.terms] @ np.linalg.lstsq(terms[:, fit.terms], responses)[0]
    fractions, vectors = np.linalg.eigh(residuals.T @ residuals)
    root = factor.root.copy()
    root[:, factor.terms.count :] = 0
    root[:, -len(fractions) :] = responses @ vectors / np.sqrt(np.maximum(fractions, MIN_WITHIN_FRACTION))
    return replace(factor, root=root)


def compute_working_factor(
    likelihood: Likelihood, fit: Fit, factor: Factor, view: View, names: list[str], context: ExecutionContext
) -> Factor:
    """Return the weighted factor of `names` and the working response at `fit`, a fit to `factor`."""
    weights, response = likelihood.compute_working_response(view.response.values, fit.predict(factor, view)[None])
    if (offset := view.offset) is not None:
        response = response - offset
    design, weights = Design(view, names), weights / weights.sum()
    scales = np.append(factor.norms[factor.terms.get_indices(names)], 1)
    products, means = np.zeros((len(scales), len(scales))), np.zeros(len(scales))
    for rows in design.get_row_slices():
        context.check_cancelled()
        block = design.build_block(rows) / scales[:, None]
        block[-1] = response[0, rows]
        products += (block * weights[rows]) @ block.T
        means += block @ weights[rows]
    products -= np.outer(means, means)
    norms = np.sqrt(np.maximum(np.diag(products), np.finfo(float).tiny))
    eigenvalues, eigenvectors = np.linalg.eigh(products / norms / norms[:, None])
    root = np.sqrt(np.maximum(eigenvalues, 0))[:, None] * eigenvectors.T
    return Factor.from_root(design.terms, view.n_rows, root, np.zeros(len(scales)), RANK_TOLERANCE)
