"""The scores that a sweep reports and the words for its models and tests, by kind of target and row structure."""

from dataclasses import dataclass, replace

from featsel_core.base.formatting import quote_name
from featsel_core.study.study import Study

ERROR_KEYS = ("rmse", "mae", "r2", "adj_r2")


@dataclass(frozen=True)
class SweepDescription:
    # Follows "RMSE of".
    response_label: str
    score_keys: tuple[str, ...] = ERROR_KEYS
    # The score in the summary.
    headline_key: str = "r2"
    headline_name: str = "R²"
    # What the intercept-only model predicts.
    baseline_phrase: str = "the mean"
    test_phrase: str = "F tests"
    # Follows "ridge regression"; empty, or with a leading space.
    response_phrase: str = ""
    notes: tuple[str, ...] = ()


def describe_sweep(study: Study) -> SweepDescription:
    description, view = _DESCRIBER_BY_KIND[study.target.kind](study), study.complete.select_training_rows()
    dependence = view.splitter.get_dependence(view)
    if dependence.clusterings:
        note = "The ranking's tests count each group of related rows as one observation."
        return replace(description, test_phrase="cluster-robust score tests", notes=(*description.notes, note))
    if dependence.whitener is not None:
        note = "The ranking's tests are corrected for the likeness of neighbouring rows (Prais–Winsten)."
        test_phrase = "F tests after a Prais–Winsten transformation"
        return replace(description, test_phrase=test_phrase, notes=(*description.notes, note))
    return description


def _describe_numeric(study: Study) -> SweepDescription:
    return SweepDescription(study.target.label)


def _describe_two_classes(study: Study) -> SweepDescription:
    target = study.target
    negative_classes = "all other classes" if len(target.classes) > 2 else "the other class"
    note = (
        f"The models are least squares, with 1 for {quote_name(target.label)} and 0 for {negative_classes}. "
        "AUC says how well they order the two."
    )
    return SweepDescription(target.label, (*ERROR_KEYS, "auc"), "auc", "AUC", notes=(note,))


def _describe_classes(study: Study) -> SweepDescription:
    note = (
        f"The models are least squares on a 0/1 column for each of the {len(study.target.classes)} classes, and "
        "predict the class that scores highest. Errors and AUC are means over the classes."
    )
    return SweepDescription(
        "class indicators",
        (*ERROR_KEYS, "auc", "accuracy"),
        "accuracy",
        "accuracy",
        baseline_phrase="the class shares",
        test_phrase="ANOVA or chi-squared tests",
        response_phrase=" of the class indicators",
        notes=(note,),
    )


def _describe_counts(study: Study) -> SweepDescription:
    label, exposure = study.target.label, study.settings.exposure
    if exposure is None:
        return SweepDescription(label, notes=("The models are least squares on the counts, with no logarithm.",))
    note = (
        f"The models are least squares on the rate, {quote_name(label)} per unit of {quote_name(exposure)}. "
        "Tests, fits and scores weight each row by its exposure."
    )
    return SweepDescription(
        f"{label} per {exposure}",
        baseline_phrase="the overall rate",
        response_phrase=" of the rate, weighted by the exposure,",
        notes=(note,),
    )


_DESCRIBER_BY_KIND = frozendict(
    {
        "numeric": _describe_numeric,
        "two classes": _describe_two_classes,
        "classes": _describe_classes,
        "count": _describe_counts,
    }
)
