import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import featsel_core as fs
from benchmarks.dependent_tables import SCENARIOS
from featsel_core.study.splitters.column_names import get_unit_noun, is_time_name

SUBJECTS = SCENARIOS["50 subjects × 12 rows"]


def create_noise(row_count, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(row_count, 4)), columns=["a", "b", "c", "y"])


def get_structure(frame, target="y", **settings):
    return fs.prepare(frame, target, **settings).splitter.name_structure()


@pytest.mark.parametrize("target_type", ["numeric", "two classes", "three classes"])
@pytest.mark.parametrize(
    ("scenario", "group_by", "order_by", "headline"),
    [
        ("50 subjects × 12 rows", "subject", None, "600 rows from 50 subjects"),
        ("80 rows × 5 copies", None, None, "400 rows from 80 distinct rows"),
        ("Walks, no date", None, None, "200 rows in time order"),
        ("Walks, year", None, "year", "200 rows in time order"),
        ("Walks, two dates swapped", None, "date", "200 rows in time order"),
        ("Panel, 30 stores × 20 weeks", "store", "date", "600 rows from 30 stores"),
        ("4 stores × 100 weeks", None, "date", "400 rows in time order"),
    ],
)
def test_structure_is_detected_and_can_be_disabled(scenario, group_by, order_by, headline, target_type):
    study = SCENARIOS[scenario].prepare_study(target_type, seed=0)
    assert (study.group_by, study.order_by) == (group_by, order_by)
    assert study.splitter.describe_rows(study.complete) == headline
    assert group_by not in study.features
    assert ("year" in study.features) == (order_by == "year")
    assert study.replace(group_by=False, order_by=False).splitter.assumes_independence


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("subject#", "subject"),
        ("Patient No.", "patient"),
        ("store_id", "store"),
        ("customerID", "customer"),
        ("ID", "group"),
        ("company", "group"),
        *((name, None) for name in ("zipcode", "Neighborhood", "region_id", "no", "grid", "patient age", "week_id")),
    ],
)
def test_get_unit_noun(name, expected):
    assert get_unit_noun(name) == expected


def test_is_time_name():
    assert all(map(is_time_name, ["Year", "fiscal_year", "t", "test_time", "week_no"]))
    assert not any(map(is_time_name, ["YearsExperience", "holiday", "price"]))


def test_category_with_target_effect_stays_a_feature():
    frame = SUBJECTS.generate_table("numeric", 0).sample(frac=1, random_state=0)
    assert "zipcode" in fs.prepare(frame.rename(columns={"subject": "zipcode"}), "y").features


def test_identifier_is_not_detected_if_excluded_included_or_unrelated_to_target():
    frame = SUBJECTS.generate_table("numeric", 0).sample(frac=1, random_state=0)
    assert get_structure(frame) == "grouped by “subject”"
    assert get_structure(frame, exclude=["subject"]) == get_structure(frame, include=["subject"]) == "independent"
    assert get_structure(frame.assign(y=create_noise(600)["y"])) == "independent"


def test_unnamed_identifier_is_detected_from_constant_columns():
    frame = SUBJECTS.generate_table("numeric", 0).sample(frac=1, random_state=0)
    attributes = np.random.default_rng(0).normal(size=(2, 200))[:, frame["subject"]]
    frame = frame.assign(height=attributes[0], weight=attributes[1]).rename(columns={"subject": "tag"})
    assert fs.prepare(frame, "y").group_by == "tag"
    # A measurement that separates the same groups remains a feature.
    study = fs.prepare(frame.assign(tag=attributes.prod(axis=0)), "y")
    assert study.splitter.describe_rows(study.complete) == "600 rows from 50 groups"
    assert {"tag", "height", "weight"} <= set(study.features)


def test_formulas_of_a_column_are_no_evidence_of_groups():
    frame = create_noise(600).assign(age=np.random.default_rng(1).integers(20, 60, 600))
    frame = frame.assign(squared=frame["age"] ** 2, born=2020 - frame["age"], y=frame["y"] + frame["age"])
    assert get_structure(frame) == "independent"


def test_groups_of_two_rows_are_detected_in_a_large_shuffled_table():
    rng = np.random.default_rng(0)
    users = rng.permutation(100_000) // 2
    frame = create_noise(100_000).assign(user_id=users + 2**60)
    assert fs.prepare(frame.assign(y=frame["y"] + rng.normal(size=50_000)[users]), "y").group_by == "user_id"


def test_too_few_groups_are_reported():
    frame = SUBJECTS.generate_table("numeric", 0)
    study = fs.prepare(frame[:72].sample(frac=1, random_state=0), "y")
    assert study.group_by is None
    assert any("6 are too few groups" in note for note in study.notes)
    assert any("only 6 groups. That is too few groups" in note for note in study.replace(group_by="subject").notes)
    with pytest.raises(fs.InputError, match="“subject” has only 3 groups, too few groups"):
        fs.prepare(frame, "y", group_by="subject", filters=[{"column": "subject", "high": 103}])


def test_occasional_duplicates_share_a_fold_and_keep_classical_tests():
    frame = create_noise(300).iloc[np.r_[:300, :60]].sample(frac=1, random_state=0)
    study = fs.prepare(frame, "y")
    assert study.splitter.assumes_independence
    assert pd.Series(study.complete.get_folds()).groupby(frame.index).nunique().max() == 1
    assert "60 rows (16.7%) are copies" in study.notes[-1]


def test_repeats_of_discrete_rows_are_not_duplicates():
    rng = np.random.default_rng(0)
    answers = rng.normal(size=(3000, 1)) + rng.normal(0, 0.5, (3000, 9)) > 0
    study = fs.prepare(pd.DataFrame(answers).add_prefix("q"), "q0")
    assert study.splitter.describe_structure() == []


@pytest.mark.parametrize("column", ["y", "a"])
@pytest.mark.parametrize("ascending", [True, False])
def test_independent_rows_sorted_by_a_column_are_not_ordered(column, ascending):
    frame = create_noise(300)
    frame["y"] += 3 * frame["a"]
    assert get_structure(frame.sort_values(column, ascending=ascending)) == "independent"


def test_table_sorted_by_class_is_not_ordered():
    frame = datasets.load_wine(as_frame=True).frame
    assert get_structure(frame, "target") == "independent"


def test_growing_series_is_ordered_although_its_target_is_sorted():
    assert get_structure(create_noise(200).abs().cumsum()) == "in time order"


def test_shuffled_series_is_ordered_by_its_date():
    frame = SCENARIOS["Walks, sorted date"].generate_table("numeric", 0)
    assert fs.prepare(frame.sample(frac=1, random_state=0), "y").order_by == "date"


def test_cyclic_counter_does_not_order_rows():
    assert get_structure(create_noise(240).assign(month=np.arange(240) % 12 + 1)) == "independent"
