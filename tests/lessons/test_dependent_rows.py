import pytest

from featsel_core.lessons.dependent_rows import LESSON


@pytest.mark.parametrize("rows", ["subjects", "series"])
def test_classical_tests_are_misled_only_by_correlated_rows(rows):
    correlated, independent = LESSON.run(rows=rows), LESSON.run(rows=rows, correlation=0)
    rates = correlated.numbers[["classical", "corrected"]].mean() / 8
    assert rates["classical"] > 0.35
    assert rates["corrected"] <= 0.1
    assert correlated.takeaway.startswith("The usual tests select")
    assert independent.takeaway.startswith("Here the usual tests hold up")
    assert "worth about 240 independent" in independent.detail
