"""The confusion matrix and the discriminant scores of a model of three or more classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from featsel_core.base.formatting import format_count, format_percent, quote_name
from featsel_core.families.model import Estimates, Fit
from featsel_core.families.residual_checks import SAMPLE_SIZE
from featsel_core.families.wilks import compute_discriminants
from featsel_core.study.design import Design
from featsel_core.study.factor import Factor
from featsel_core.study.view import View


@dataclass(frozen=True, eq=False, repr=False)
class MulticlassChecks:
    # Row counts, by actual class (the index) and most probable class (the columns).
    confusion: pd.DataFrame
    # Columns: class, then first and second as far as the model has them. A seeded sample of each class.
    discriminants: pd.DataFrame
    canonical_correlations: np.ndarray

    @property
    def accuracy(self) -> float:
        counts = self.confusion.to_numpy()
        return float(counts.trace() / counts.sum())

    @property
    def recall(self) -> pd.Series:
        """The fraction of each class's rows that the model assigns to it."""
        return (np.diag(self.confusion) / self.confusion.sum(axis="columns")).rename("recall")

    @property
    def notes(self) -> list[str]:
        counts, classes = self.confusion.to_numpy(), self.confusion.index
        row_counts = counts.sum(axis=1)
        notes = [
            f"The model assigns {format_percent(self.accuracy)} of the fitted rows to their own class; always "
            f"choosing the commonest class would give {format_percent(row_counts.max() / row_counts.sum())}."
        ]
        if self.accuracy < 1:
            worst = int(np.nanargmin(self.recall))
            other = int(np.where(np.arange(len(classes)) == worst, -1, counts[worst]).argmax())
            notes.append(
                f"{quote_name(classes[worst])} has the lowest recall, {format_percent(self.recall.iloc[worst])}, "
                f"with {format_count(counts[worst, other], 'row')} of {row_counts[worst]:,} taken for "
                f"{quote_name(classes[other])}."
            )
        return notes

    def __repr__(self) -> str:
        return "\n".join([*self.notes, self.confusion.to_string()])


def check_multiclass(fit: Fit, estimates: Estimates, factor: Factor, view: View) -> MulticlassChecks:
    """`fit` gives the discriminants, and `estimates`, of the multinomial model, the predicted classes."""
    assert estimates.predictor is not None
    classes, actual = view.target.classes, view.response.values.astype(np.intp)
    predicted, class_count = estimates.predictor.predict(factor, view).argmax(axis=0), len(classes)
    counts = np.bincount(actual * class_count + predicted, minlength=class_count**2).reshape(class_count, -1)
    confusion = pd.DataFrame(counts, pd.Index(classes, name="actual"), pd.Index(classes, name="predicted"))

    shuffled = np.random.default_rng(0).permutation(len(actual))
    shuffled_classes = actual[shuffled]
    rows = np.concatenate(
        [shuffled[shuffled_classes == code][: SAMPLE_SIZE // class_count] for code in np.unique(actual)]
    )
    weights, correlations = compute_discriminants(factor, fit)
    names = fit.get_names(factor)
    terms = factor.terms.get_indices(names)
    block = Design(view, names).build_block(rows)[: len(terms)]
    scores = dict(zip(("first", "second"), weights[terms].T @ block, strict=False))
    return MulticlassChecks(confusion, pd.DataFrame({"class": np.array(classes)[actual[rows]], **scores}), correlations)
