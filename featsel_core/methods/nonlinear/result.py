"""The result of nonlinear selection. The model is fitted when it is first needed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from featsel_core.base.errors import InputError, check_type
from featsel_core.base.formatting import format_count, format_names, format_number, quote_name
from featsel_core.families.registry import get_family
from featsel_core.methods.nonlinear.fitting import TermFit, TermFitter
from featsel_core.methods.nonlinear.steps import build_step_table
from featsel_core.methods.nonlinear.terms import Term, TermBasis, expand_terms
from featsel_core.methods.nonlinear.working_model import TrainingRows
from featsel_core.model_selection.subsampling import describe_sample
from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.study.encoding import encode_frame
from featsel_core.study.study import Study

PREDICTION_BLOCK_ROWS = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class NonlinearResult:
    study: Study
    # The selected variables, to which the indices of `terms` and of `rows.basis` refer.
    names: tuple[str, ...]
    rows: TrainingRows
    terms: Sequence[Term]

    @property
    def selected(self) -> list[str]:
        """The locked variables, followed by the others in order of entry."""
        return list(self.names)

    @property
    def interactions(self) -> list[tuple[str, str]]:
        pairs = (sorted(term.variables) for term in self.terms if len(term.variables) == 2)
        return list(dict.fromkeys((self.names[first], self.names[second]) for first, second in pairs))

    @property
    def r2_name(self) -> str:
        return "R²" if self.study.target_type == "numeric" else "share of deviance explained"

    @cached_property
    def fitter(self) -> TermFitter:
        return TermFitter(self.rows, expand_terms(self.terms))

    @cached_property
    def fit(self) -> TermFit:
        """The final model over `fitter.columns`. A numeric response is in units of `rows.response_unit`."""
        with limit_blas_to_one_thread():
            fit = self.fitter.fit_terms(set(self.fitter.terms))
        whole, likelihood = self.study.complete, self.rows.likelihood
        if self.rows.view.n_rows == whole.n_rows or not get_family(whole.target).has_classes:
            return fit
        # Rows were sampled by class, which shifted the intercepts.
        shift = likelihood.compute_null_intercepts(whole.response.values, None) - self.rows.null_links[:, 0]
        return replace(fit, intercepts=fit.intercepts + shift, link_range=(-np.inf, np.inf))

    @property
    def steps(self) -> pd.DataFrame:
        """One row per term. `df` includes the main effects that it brings, and `gain` is the increase in `r2`."""
        return self._steps.copy()

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Return the expected response of each row or, for classes, rows × classes of probabilities.

        The columns follow `classes`. With a logarithmic target, the values are logarithms too.
        """
        check_type("frame", frame, pd.DataFrame, "a DataFrame")
        view, likelihood = self.study.complete, self.rows.likelihood
        offset = self._compute_offset(frame)
        links = np.empty((len(self.fit.intercepts), len(frame)))
        for start in range(0, len(frame), PREDICTION_BLOCK_ROWS):
            block = frame.iloc[start : start + PREDICTION_BLOCK_ROWS]
            basis = TermBasis.from_variables(
                self.rows.basis.encoders, *encode_frame(view, block, self.names), len(block)
            )
            links[:, start : start + len(block)] = self.fit.predict_links(
                basis.stack_columns(self.fitter.terms)[0], None
            )
        means = likelihood.compute_means(links + offset) * self.rows.response_unit
        if not self.classes:
            return means[0]
        return means.T if len(means) > 1 else np.column_stack([1 - means[0], means[0]])

    @property
    def classes(self) -> list[str]:
        """The columns of `predict`. Of two, the positive class is the last."""
        target = self.study.target
        if target.positive_class is None or len(self.fit.intercepts) > 1:
            return list(target.classes)
        others = [name for name in target.classes if name != target.positive_class]
        return [others[0] if len(others) == 1 else f"not {target.positive_class}", target.positive_class]

    @property
    def summary(self) -> str:
        target = quote_name(self.study.target.label)
        if not self.names:
            return (
                f"Nonlinear selection selects nothing: no line, curve or interaction explains {target} beyond chance."
            )
        count = f"{len(self.names):,} of {format_count(len(self.study.features), 'variable')}"
        pairs = f", with {format_count(len(self.interactions), 'interaction')}" if self.interactions else ""
        fit = f"adjusted {self.r2_name} {self._steps['adj_r2'].iloc[-1]:.3f}"
        return f"Nonlinear selection keeps {count} for {target}{pairs} ({fit}): {format_names(self.names, 4)}."

    @property
    def notes(self) -> list[str]:
        locked = self.study.locked
        notes = [f"Locked, and so in the model untested: {format_names(locked)}."] if locked else []
        return [*notes, *describe_sample(self.rows.view, self.study.complete)]

    def __repr__(self) -> str:
        table = [self._steps.to_string(index=False, float_format=format_number)] if self.terms else []
        return "\n".join([self.summary, *self.notes, *table])

    @cached_property
    def _steps(self) -> pd.DataFrame:
        return build_step_table(self.rows, self.terms, self.names)

    def _compute_offset(self, frame: pd.DataFrame) -> np.ndarray | float:
        if self.rows.offset is None:
            return 0.0
        name = str(self.study.settings.exposure)
        column = frame.rename(columns=str).get(name)
        exposure = np.nan if column is None else pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        if not np.all(np.greater(exposure, 0)):
            raise InputError(f"frame needs a positive exposure {quote_name(name)} in every row.", "Add or correct it.")
        return np.log(exposure)
