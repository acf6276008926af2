import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import signal

import featsel_core as fs
from featsel_core.study.splitters.whitening import ErrorModel, fit_error_model


def generate_ar1(rho, row_count, seed=0):
    return signal.lfilter([1], [1, -rho], np.random.default_rng(seed).normal(size=row_count))


@pytest.mark.parametrize("noise_ratio", [0.0, 3.0])
def test_whitening_inverts_the_covariance_across_gaps_and_series(noise_ratio):
    times, series = np.array([0, 1, 2, 5, 6, 0, 3, 4]), np.array([0, 0, 0, 0, 0, 1, 1, 1])
    covariance = 0.8 ** np.abs(times[:, None] - times) * (series[:, None] == series) / (1 - 0.8**2)
    covariance += noise_ratio * np.eye(8)
    gaps = np.array([np.inf, 1, 1, 3, 1, np.inf, 3, 1])
    whitened, log_determinant = ErrorModel(0.8, noise_ratio).whiten_values(np.eye(8), gaps)
    np.testing.assert_allclose(whitened @ whitened.T, np.linalg.inv(covariance), atol=1e-12)
    assert log_determinant == pytest.approx(np.linalg.slogdet(covariance)[1])


def test_error_model_matches_glsar():
    design = sm.add_constant(generate_ar1(0.5, 2000, seed=1))
    response = design @ [1, 2] + generate_ar1(0.7, 2000)
    reference = sm.GLSAR(response, design, rho=1)
    reference.iterative_fit(20)
    gaps = np.r_[np.inf, np.ones(1999)]
    model = fit_error_model(design.T, response, gaps).model
    assert (model.rho, model.noise_ratio) == (pytest.approx(reference.rho[0], abs=0.01), 0)
    expected = sm.GLSAR(response, design, rho=model.rho).whiten(response)
    np.testing.assert_allclose(model.whiten_values(response, gaps)[0][1:], expected)


@pytest.mark.parametrize(("rho", "expected"), [(0.0, (False, False)), (0.3, (False, True)), (0.7, (True, True))])
def test_counter_needs_stronger_autocorrelation_than_declared_order(rho, expected):
    frame = pd.DataFrame({"week": np.arange(400) + 5, "x": generate_ar1(0, 400, 1), "y": generate_ar1(rho, 400)})
    studies = fs.prepare(frame, "y"), fs.prepare(frame, "y", order_by="week")
    assert tuple(study.splitter.create_whitener(study.complete) is not None for study in studies) == expected


def test_whitening_no_columns_skips_lapack(monkeypatch):
    monkeypatch.delattr("scipy.linalg.lapack.dtbtrs")
    gaps = np.append(np.inf, np.ones(9))
    assert ErrorModel(0.9, 1.0).whiten_values(np.empty((0, 10)), gaps)[0].shape == (0, 10)
