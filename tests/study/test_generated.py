import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.study.generated import find_dependent_features

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (30, 4)), columns=["a", "b", "c", "y"])


@pytest.mark.parametrize("seed", range(10))
def test_formula_evaluates_to_feature_values(seed):
    rng, study = np.random.default_rng(seed), fs.prepare(FRAME, "y")
    for _ in range(6):
        left, right = rng.choice(["a", "b", "c", *study.derived], 2, replace=False).tolist()
        study = study.replace(derived=[*study.settings.derived, (left, rng.choice(list("+-*/")).item(), right)])
    for name in study.derived:
        expression = name.replace(" (derived)", "").translate(str.maketrans("−×÷", "-*/"))
        np.testing.assert_allclose(study.observed.get_variable(name).values, FRAME.eval(expression), atol=1e-12)


@pytest.mark.parametrize(
    ("left", "op", "right", "expected"),
    [
        ("a − b", "*", "c", "(a − b) × c"),
        ("a × b", "+", "c", "a × b + c"),
        ("(a + b) × c", "*", "d (kg)", "(a + b) × c × d (kg)"),
        ("a", "/", "b × c", "a ÷ (b × c)"),
    ],
)
def test_formula_has_only_necessary_parentheses(left, op, right, expected):
    assert fs.Derived(left=left, op=op, right=right).formula == expected


def test_commutative_duplicates_are_merged():
    derived = [
        ("a", "*", "b"),
        ("b", "*", "a", True),
        ("a", "-", "b"),
        ("b", "-", "a"),
        ("a", "+", "c"),
        ("c", "+", "a"),
    ]
    study = fs.prepare(FRAME, "y", derived=derived)
    assert list(study.derived) == ["a × b", "a − b", "b − a", "a + c"]
    assert study.target_informed_features == ["a × b"]


def test_missing_indicator_of_target_raises_input_error():
    with pytest.raises(fs.InputError, match="“y” cannot have a missing indicator"):
        fs.prepare(FRAME, "y", missing_indicators=["y"])


def test_dependent_features_include_indirect_ones():
    study = fs.prepare(
        FRAME, "y", derived=[("a", "*", "b"), ("a × b", "+", "c"), ("a", "+", "c"), ("a × b + c", "/", "b")]
    )
    assert find_dependent_features(study.derived, ["a × b"]) == ["a × b + c", "(a × b + c) ÷ b"]
