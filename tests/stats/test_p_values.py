import math

import numpy as np
import pytest
from scipy import special, stats

from featsel_core.stats.f_test import compute_f_test
from featsel_core.stats.p_values import compute_chi2_log10_p, compute_f_log10_p


@pytest.mark.parametrize(
    ("statistic", "df", "df_residual"), [(3, 2, 30), (2100, 1, 21_000), (90, 69, 21_000), (1e9, 3, 90)]
)
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_f_log10_p_equals_scipy(statistic, df, df_residual):
    expected = stats.make_distribution(stats.f)(dfn=df, dfd=df_residual).logccdf(statistic) / np.log(10)
    assert compute_f_log10_p(statistic, df, df_residual) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("statistic", [0.5, 900, 1400, 1e6])
def test_chi2_log10_p_equals_closed_forms(statistic):
    assert compute_chi2_log10_p(statistic, 1) * np.log(10) == pytest.approx(
        np.log(2) + special.log_ndtr(-(statistic**0.5))
    )
    assert compute_chi2_log10_p(statistic, 4) * np.log(10) == pytest.approx(np.log1p(statistic / 2) - statistic / 2)


def test_f_test_equals_scipy_anova():
    groups = np.random.default_rng(0).normal(size=(3, 20)) + np.arange(3)[:, None] / 2
    within = 20 * groups.var(axis=1).sum()
    log10_p = compute_f_test(60 * groups.var() - within, within, 2, 57)
    assert 10**log10_p == pytest.approx(stats.f_oneway(*groups).pvalue)


def test_f_test_of_exact_fit_is_minus_infinity():
    assert compute_f_test(1, 0, 1, 5) == -math.inf


@pytest.mark.parametrize("arguments", [(0.5, 0.5, 0, 5), (1, 0, 1, 0), (math.nan, 0, 1, 5)])
def test_f_test_without_degrees_of_freedom_or_variance_is_nan(arguments):
    assert math.isnan(compute_f_test(*arguments))
