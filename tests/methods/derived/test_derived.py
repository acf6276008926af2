from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import linear_model, metrics

import featsel_core as fs
from benchmarks.false_positives import NULL_SCENARIOS, detect_planted_feature, generate_planted_table
from featsel_core.methods.derived.confirmation import compute_influence
from featsel_core.methods.derived.model_gain import evaluate_model_gain
from featsel_core.methods.derived.sections import build_candidate_chart
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from tests.methods.separation.support import SCALES, compute_scipy_distance, make_mixed_table


def compute_expected_scores(frame, left, op, right, class_mask, scale="rank"):
    """Return the distance, its gain over the better parent on the same rows, and the non-missing fraction."""
    values = frame.eval(f"{left} {op} {right}").replace([np.inf, -np.inf], np.nan)
    distance, *parents = (
        compute_scipy_distance(column.where(values.notna()), class_mask, scale)
        for column in (values, frame[left], frame[right])
    )
    return distance, distance - max(parents), values.notna().mean()


@pytest.mark.parametrize("scale", SCALES)
def test_pair_matches_scipy_on_non_missing_rows(scale):
    frame = make_mixed_table((0.6, 0.4))
    pair = fs.derive_pair(fs.prepare(frame, "y"), "incomplete", "tied", scale=scale)
    for row in pair.candidates.itertuples():
        distance, gain, coverage = compute_expected_scores(frame, row.left, row.op, row.right, frame["y"] == 1, scale)
        assert (row.distance, row.gain, row.missing) == pytest.approx((distance, gain, 900 * (1 - coverage)))
    assert list(pair.candidates["zero_denominators"]) == [0, 0, 0, (frame["tied"] == 0).sum(), 0]
    assert pair.best is None


@pytest.mark.parametrize(
    ("right", "expected_text"),
    [("y", "the target"), ("word", "categorical"), ("tied", "Both"), ("wide", "“wider”"), ("one", "constant")],
)
def test_derive_pair_rejects_invalid_column(right, expected_text):
    frame = make_mixed_table((0.5, 0.5)).assign(one=1, word=lambda table: table["flag"].astype(str))
    with pytest.raises(fs.InputError, match=expected_text):
        fs.derive_pair(fs.prepare(frame, "y"), "tied", right)


def test_search_matches_exhaustive_scipy_search():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(400, 5)), columns=list("abcde"))
    frame = frame.assign(y=frame["a"] * frame["b"] + frame["c"] - frame["d"] + frame["e"] > 0)
    frame = frame.assign(c=(4 * frame["c"]).round(), d=frame["d"].mask(rng.random(400) < 0.15), e=frame["e"].round())
    study = fs.prepare(frame, "y")
    train_frame, expected = frame.drop(study.test_rows), {}
    for a, b in combinations("abcde", 2):
        for formulas in ([(a, "+", b)], [(a, "-", b)], [(a, "*", b)], [(a, "/", b), (b, "/", a)]):
            scored = {formula: compute_expected_scores(train_frame, *formula, train_frame["y"]) for formula in formulas}
            gains = {formula: gain for formula, (_, gain, coverage) in scored.items() if coverage >= 0.8 and gain > 0}
            if gains:
                expected[max(gains, key=gains.get)] = max(gains.values())
    result = fs.search_derived(study).candidates
    assert result.set_index(["left", "op", "right"])["gain"].to_dict() == pytest.approx(expected)
    assert result["gain"].is_monotonic_decreasing
    test_frame = frame.loc[study.test_rows]
    for row in result.head(10).itertuples():
        assert row.holdout_gain == pytest.approx(
            compute_expected_scores(test_frame, row.left, row.op, row.right, test_frame["y"])[1]
        )
    assert result["holdout_gain"][10:].isna().all()


@pytest.mark.parametrize("op", "*/")
def test_search_ranks_planted_feature_first_and_confirms_it(op):
    first, confirmed = np.mean([detect_planted_feature(op, seed) for seed in range(8)], axis=0)
    assert first == 1
    assert confirmed >= 0.7


def test_screening_keeps_feature_of_rare_class():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50_000, 8)), columns=list("abcdefgh"))
    result = fs.search_derived(fs.prepare(frame.assign(y=frame["c"] * frame["f"] > 4.5), "y"))
    assert result.confirmed[0].formula == result.features[0].formula == "c × f"


def test_search_rarely_confirms_under_null():
    studies = [
        fs.prepare(scenario.generate_table(seed), "y")
        for scenario in list(NULL_SCENARIOS.values())[:-1]
        for seed in range(6)
    ]
    assert sum(bool(fs.search_derived(study).confirmed) for study in studies) <= 2


def test_held_out_rows_affect_only_confirmation():
    frame = generate_planted_table("*", 0, n_noise=4).assign(y=lambda table: table["a"] * table["b"])
    study = fs.prepare(frame, "y")
    corrupted = frame.copy()
    corrupted.loc[study.test_rows] = 5 + np.random.default_rng(9).normal(size=(len(study.test_rows), 7))
    before, after = fs.search_derived(study).candidates, fs.search_derived(fs.prepare(corrupted, "y")).candidates
    pd.testing.assert_frame_equal(before.loc[:, :"missing"], after.loc[:, :"missing"])
    assert before["confirmed"][0]
    assert not after["confirmed"].any()


def test_search_drops_candidate_redundant_with_column():
    frame = generate_planted_table("/", 0, n_noise=2)
    result = fs.search_derived(fs.prepare(frame.assign(known=np.log(frame["b"] / frame["a"]).round(2)), "y"))
    assert not {"a ÷ b", "b ÷ a"} & {*result.candidates["formula"]}


def test_search_covers_each_class_of_multiclass_target():
    frame = generate_planted_table("*", 0, n_rows=1500, n_noise=3)
    y = np.where(frame["y"], np.where(frame.index % 2, "odd", "even"), "low")
    study = fs.prepare(frame.assign(y=np.where(frame.index < 10, "rare", y)), "y")
    result = fs.search_derived(study)
    assert list(result.candidates.loc[0, ["formula", "class", "confirmed"]]) == ["a × b", "low", True]
    assert "“y = rare”" in result.notes[1]
    assert "“y = low”" in fs.derive_pair(study, "a", "b").summary
    assert "“y = odd”" in fs.derive_pair(study, "a", "b", for_class="odd").summary


def test_search_reduces_columns_above_work_limit():
    context = ExecutionContext(limits=ResourceLimits(max_derived_work=3500))
    result = fs.search_derived(fs.prepare(generate_planted_table("/", 0), "y"), progress=context)
    assert len(result.columns) == 5
    assert result.columns[-2:] == ("a", "b")
    assert "5 of 32 columns" in result.notes[1]


def test_adding_candidate_reuses_cached_search():
    study = fs.prepare(generate_planted_table("*", 0, n_noise=3), "y")
    result = fs.search_derived(study)
    augmented_study = study.replace(derived=result.confirmed[:1])
    assert augmented_study.target_informed_features == fs.separation(augmented_study).selected() == ["a × b"]
    assert fs.search_derived(augmented_study) is result


def test_search_cancellation_leaves_cache_valid():
    def cancel(fraction, message):
        raise KeyboardInterrupt

    study, fractions = fs.prepare(generate_planted_table("*", 0), "y"), []
    with pytest.raises(KeyboardInterrupt):
        fs.search_derived(study, progress=cancel)
    assert fs.search_derived(study, progress=lambda fraction, message: fractions.append(fraction)).confirmed
    assert fractions == sorted(fractions)


def test_influence_matches_jackknife_standard_error():
    rng = np.random.default_rng(0)
    class_mask = np.arange(300) < 100
    values = (rng.normal(size=300) * (1 + 2 * class_mask) + class_mask).round(1)
    distance, influence = compute_influence(values, class_mask)
    jackknife_distances = np.array(
        [compute_scipy_distance(np.delete(values, index), np.delete(class_mask, index), "rank") for index in range(300)]
    )
    assert distance == pytest.approx(compute_scipy_distance(values, class_mask, "rank"))
    for side in (class_mask, ~class_mask):
        assert stats.sem(influence[side]) == pytest.approx(
            np.sqrt(jackknife_distances[side].var() * (side.sum() - 1)), rel=0.05
        )


@pytest.mark.parametrize("is_binary", [False, True])
def test_model_gain_matches_scikit_learn(is_binary):
    frame = generate_planted_table("*", 0, n_noise=2)
    frame = frame if is_binary else frame.assign(y=frame["y"] + frame["noise0"] / 3 + frame["a"])
    study = fs.prepare(frame, "y", lock=["noise1"])
    gain, frame = (
        evaluate_model_gain(study, fs.Derived(left="a", op="*", right="b")),
        frame.assign(c=frame["a"] * frame["b"]),
    )
    train_frame, test_frame = frame.drop(study.test_rows), frame.loc[study.test_rows]
    for names, score in ((["a", "b"], gain.baseline_score), (["a", "b", "c"], gain.augmented_score)):
        if is_binary:
            model = linear_model.LogisticRegression(alpha=1e-12, tol=1e-10).fit(train_frame[names], train_frame["y"])
            expected = metrics.roc_auc_score(test_frame["y"], model.decision_function(test_frame[names]))
        else:
            expected = (
                linear_model.LinearRegression()
                .fit(train_frame[names], train_frame["y"])
                .score(test_frame[names], test_frame["y"])
            )
        assert score == pytest.approx(expected)
    assert gain.is_improvement
    assert not evaluate_model_gain(study, fs.Derived(left="a", op="+", right="b")).is_improvement


def test_zero_denominators_give_finite_results(reference_data):
    study = fs.prepare(pd.read_csv(reference_data / "awkward" / "modelling" / "zero_denominator.csv"), "y")
    result = fs.search_derived(study).candidates
    assert result["formula"][0] in ("spend ÷ visits", "visits ÷ spend")
    for table in (result, fs.derive_pair(study, "spend", "visits").candidates):
        assert np.isfinite(table.select_dtypes("number")).all(axis=None)


def test_candidate_caption_has_only_diagnostics_of_its_feature():
    frame = make_mixed_table((0.5, 0.5))
    pair = fs.derive_pair(fs.prepare(frame, "y"), "shifted", "tied")
    captions = [build_candidate_chart(pair, feature).caption for feature in pair.features]
    assert [(diagnostic.code, diagnostic.columns) for diagnostic in pair.diagnostics] == [
        ("zero_denominator", ("shifted ÷ tied",)),
        ("low_coverage", ("shifted ÷ tied",)),
    ]
    assert f"divides by zero in {(frame['tied'] == 0).sum()} rows" in pair.notes[0]
    assert captions[3] == " ".join([captions[0], *pair.notes])
    assert captions[0] == captions[1] == captions[2] == captions[4]


@pytest.mark.parametrize("parameter", ["study", "as_classes", "quantile", "progress"])
def test_search_rejects_wrong_argument_type(parameter):
    arguments = {"study": fs.prepare(make_mixed_table((0.5, 0.5)), "y"), "progress": None}
    assert fs.search_derived(**arguments).columns
    with pytest.raises(fs.InputError, match=f"(?i){parameter}"):
        fs.search_derived(**{**arguments, parameter: {"a": 1}})


@pytest.mark.parametrize("value", [{"a": 1}, np.arange(2)])
@pytest.mark.parametrize(
    "parameter", ["study", "left", "right", "for_class", "scale", "as_classes", "quantile", "progress"]
)
def test_derive_pair_rejects_wrong_argument_type(parameter, value):
    study = fs.prepare(make_mixed_table((0.5, 0.5)), "y")
    arguments = {"study": study, "left": "tied", "right": "wider", "progress": None}
    assert len(fs.derive_pair(**arguments).candidates) == 5
    with pytest.raises(fs.InputError, match=f"(?i){parameter}"):
        fs.derive_pair(**{**arguments, parameter: value})
