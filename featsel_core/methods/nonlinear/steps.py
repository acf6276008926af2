"""The fit after each term of a path."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsel_core.methods.nonlinear.fitting import TermFitter
from featsel_core.methods.nonlinear.terms import Term, expand_terms
from featsel_core.methods.nonlinear.working_model import TrainingRows
from featsel_core.runtime.blas import limit_blas_to_one_thread

_LABEL_BY_KIND = frozendict(
    linear="{}",
    curve="curve({})",
    detail="detail({})",
    product="{} × {}",
    surface="surface({}, {})",
    profile="detail({}) × {}",
)


@limit_blas_to_one_thread()
def build_step_table(rows: TrainingRows, terms: Sequence[Term], names: Sequence[str]) -> pd.DataFrame:
    """`r2` is the share of deviance explained, which for a numeric target is R²."""
    fitter = TermFitter(rows, expand_terms(terms))
    models = [set(expand_terms(terms[: index + 1])) for index in range(len(terms))]
    links = (fitter.fit_terms(model).predict_links(fitter.columns, rows.offset) for model in models)
    deviances = np.array([rows.likelihood.compute_deviance(rows.actual, values) for values in links])
    unexplained = deviances / rows.likelihood.compute_deviance(rows.actual, rows.null_links)
    ranks = np.array([len(fitter.get_column_indices(model)) for model in models], np.intp)
    labels = [_LABEL_BY_KIND[term.kind].format(*(names[index] for index in term.variables)) for term in terms]
    df_total = rows.basis.row_count - 1
    return pd.DataFrame(
        {
            "step": np.arange(1, len(models) + 1),
            "term": pd.array(labels, "str"),
            "df": np.diff(ranks, prepend=0) * len(rows.null_model.response),
            "gain": -np.diff(unexplained, prepend=1),
            "r2": 1 - unexplained,
            "adj_r2": 1 - unexplained * df_total / np.maximum(df_total - ranks, 1),
        }
    )
