import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import featsel_core as fs
from featsel_core.methods.k_best.fold_selector import create_k_best_selector
from featsel_core.methods.k_best.method import KBestMethod
from featsel_core.methods.k_best.moment_cache import CACHE_KIND
from featsel_core.methods.k_best.settings import SweepSettings
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.presentation.blocks import NotesBlock, TableBlock, TextBlock
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from tests.methods.k_best.reference import generate_table


def test_sections_contain_scores_ranking_and_each_note_once():
    study = fs.prepare(generate_table(60), "y")
    result = fs.k_sweep(study)
    sections = KBestMethod().build_sections(study, result)
    blocks = [block for section in sections for block in section.build_blocks(ExecutionContext())]
    scores, ranking = (block.frame for block in blocks if isinstance(block, TableBlock))
    assert scores["adds"].tolist() == ranking["variable"].tolist() == result.ranking
    np.testing.assert_array_equal(scores["rmse"], result.scores["rmse"])
    warnings = [block.text for block in blocks if isinstance(block, TextBlock) and block.kind == "warning"]
    notes = [note for block in blocks if isinstance(block, NotesBlock) for note in block.sentences]
    assert warnings and notes and warnings + notes == result.notes


@pytest.mark.parametrize(("ks", "expected_ks"), [((2, 6, 9), (2, 6, 9)), ((2, 9), (2, 6))])
def test_script_call_clips_ks_only_if_clipping_adds_a_k(ks, expected_ks):
    call = KBestMethod().build_script_call(fs.prepare(generate_table(), "y"), SweepSettings(ks=ks))
    assert call.settings.ks == expected_ks


def create_selector(frame, limits=None, **options):
    cv = CrossValidation(fs.prepare(frame, "y"), ExecutionContext(limits=limits or ResourceLimits()))
    return cv, create_k_best_selector(cv, SweepSettings(**options))


@pytest.mark.parametrize("shape", [(150, 6), (100, 60)])
def test_fold_selector_matches_nested_grid_search(shape):
    frame, ks = generate_table(*shape), [1, 2, 3, 6]
    cv, selector = create_selector(frame, ks=ks)
    x = StandardScaler().fit_transform(frame[cv.names])
    pipeline = make_pipeline(SelectKBest(f_regression), PolynomialFeatures(2, include_bias=False), Ridge(0.1))
    for fold in (None, 0, 3):
        rows = cv.fold_labels != fold
        folds = PredefinedSplit(cv.fold_labels[rows])
        search = GridSearchCV(pipeline, {"selectkbest__k": ks}, scoring="neg_mean_squared_error", cv=folds)
        expected = search.fit(x[rows], frame.y[rows]).best_estimator_[0].get_support(indices=True)
        assert sorted(selector.select_variables(fold)) == expected.tolist()


def test_fold_selector_sums_moments_once_for_all_folds():
    cv, selector = create_selector(generate_table(), degree=3)
    assert all({1, 2} <= set(selector.select_variables(fold)) for fold in (None, *range(5)))
    assert [sums.basis.degree for sums in cv.view.cache.get_values(CACHE_KIND)] == [3]
    assert not selector.get_notes()


def test_fold_selector_notes_ks_beyond_work_limit():
    _, selector = create_selector(generate_table(2000, 12), ResourceLimits(max_sweep_seconds=0.02), degree=3)
    assert {1, 2} <= set(selector.select_variables(None))
    assert selector.get_notes()[0].startswith("K-best: Left out k = ")


def test_fold_selector_raises_if_no_k_is_within_work_limit():
    _, selector = create_selector(generate_table(), ResourceLimits(max_sweep_seconds=0))
    with pytest.raises(fs.InputError, match="No model can be fitted"):
        selector.select_variables(None)
