"""The search over all pairs: screen, measure the shortlist, and confirm the best on the held-out rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsel_core.methods.derived.confirmation import (
    MAX_TESTED_CANDIDATES,
    Confirmation,
    confirm_candidate,
    create_holdout_contrast,
)
from featsel_core.methods.derived.paired_test import select_scored_test_rows
from featsel_core.methods.derived.plan import SearchPlan, get_numeric_values, plan_search
from featsel_core.methods.derived.result import DerivedSearchResult
from featsel_core.methods.derived.scoring import MIN_COVERAGE, Contrast, score_pairs
from featsel_core.methods.derived.screening import Candidate, screen_candidates, select_columns
from featsel_core.methods.separation.settings import DEFAULT_SETTINGS, SeparationSettings
from featsel_core.runtime.cache import Cache
from featsel_core.runtime.context import ExecutionContext, Progress, create_context
from featsel_core.stats.ranking import TIE_TOLERANCE, argsort_descending
from featsel_core.study.study import Study, check_study
from featsel_core.study.view import View


def search_derived(
    study: Study,
    *,
    as_classes: bool | None = DEFAULT_SETTINGS.as_classes,
    quantile: float = DEFAULT_SETTINGS.quantile,
    progress: Progress = None,
) -> DerivedSearchResult:
    """Apply + − × ÷ to every pair of numeric features, and rank the results by gain over the better parent.

    The search uses only the training rows and the rank scale. `as_classes` and `quantile` are as in `separation`.
    """
    context = create_context(progress)
    check_study(study)
    plan = plan_search(study, SeparationSettings(as_classes=as_classes, quantile=quantile), context.limits)

    def run_queued() -> DerivedSearchResult:
        with context.acquire_job_slot(when=plan.is_heavy):
            return _run_search(plan, select_scored_test_rows(study.observed), context)

    return study.observed.cache.get_or_compute("derived search", (plan.key, study.observed.key), run_queued)


def _run_search(plan: SearchPlan, test_view: View, context: ExecutionContext) -> DerivedSearchResult:
    names = select_columns(plan)
    candidates = screen_candidates(plan, names, context.create_stage(0, 0.7))
    distances, parent_distances, coverage = _measure_candidates(plan, candidates, context.create_stage(0.7, 0.95))
    gains = distances - parent_distances
    order = [
        index
        for index in argsort_descending(gains).tolist()
        if gains[index] > TIE_TOLERANCE and coverage[index] >= MIN_COVERAGE - TIE_TOLERANCE
    ]
    candidates = [candidates[index] for index in order]
    contrasts = {code: create_holdout_contrast(test_view, plan.partition, code) for code in plan.class_codes}

    def confirm_on_holdout(candidate: Candidate, _context: ExecutionContext) -> Confirmation:
        first, second = get_numeric_values(test_view, candidate.first), get_numeric_values(test_view, candidate.second)
        return confirm_candidate(
            candidate.operation.compute_values(first, second), (first, second), contrasts[candidate.class_code]
        )

    confirmations = list(
        context.create_stage(0.95, 1).map_parallel(
            confirm_on_holdout, candidates[:MAX_TESTED_CANDIDATES], "Checking on held-out rows"
        )
    )
    confirmations += [Confirmation()] * (len(candidates) - len(confirmations))
    features = [operation.create_feature(first, second) for first, second, operation, _ in candidates]
    table = pd.DataFrame(
        {
            **{
                field: pd.array([getattr(feature, field) for feature in features], "str")
                for field in ("left", "op", "right", "formula")
            },
            "class": pd.array([plan.partition.names[candidate.class_code] for candidate in candidates], "str"),
            "distance": distances[order],
            "parent_distance": parent_distances[order],
            "gain": gains[order],
            "missing": np.round((1 - coverage[order]) * plan.train_view.n_rows).astype(int),
            "holdout_distance": np.array([confirmation.distance for confirmation in confirmations], float),
            "holdout_gain": np.array([confirmation.gain for confirmation in confirmations], float),
            "p_value": np.array([confirmation.p_value for confirmation in confirmations], float),
            "confirmed": np.array([confirmation.confirmed for confirmation in confirmations], bool),
        }
    )
    sizes = {code: int(contrast.class_mask.sum()) for code, contrast in contrasts.items()}
    return DerivedSearchResult(
        plan.partition,
        names,
        len(plan.names),
        test_view.n_rows,
        test_view.splitter.describe_rows(test_view),
        sizes,
        table,
    )


def _measure_candidates(plan: SearchPlan, candidates: Sequence[Candidate], context: ExecutionContext) -> np.ndarray:
    """Return three rows, computed on all training rows: distance, better parent's distance, and coverage."""
    train_view, sizes = plan.train_view, plan.partition.sizes
    contrasts = {
        code: Contrast(plan.partition.codes == code, sizes[code] / train_view.n_rows) for code in plan.class_codes
    }
    parent_cache = Cache()

    def load_parent(name: str, code: int) -> tuple[np.ndarray, np.ndarray]:
        values = parent_cache.get_or_compute(
            "values", name, lambda: get_numeric_values(train_view, name)[None], max_entries=len(plan.names)
        )
        return values, parent_cache.get_or_compute(
            f"distance {code}", name, lambda: contrasts[code].compute_distances(values), len(plan.names)
        )

    def measure_candidate(candidate: Candidate, _context: ExecutionContext) -> list[float]:
        (first, first_distance), (second, second_distance) = (
            load_parent(name, candidate.class_code) for name in candidate[:2]
        )
        scores = score_pairs(
            first,
            second,
            np.fmax(first_distance, second_distance),
            contrasts[candidate.class_code],
            [candidate.operation],
        )
        return [score.item() for score in scores]

    measurements = list(context.map_parallel(measure_candidate, candidates, "Measuring the best on all rows"))
    return np.array(measurements).reshape(-1, 3).T
