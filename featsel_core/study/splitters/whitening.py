"""Errors that are an AR(1) process plus white noise: their whitening transformation, and its estimation."""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy import optimize
lazy from scipy.linalg import lapack

MAX_RHO = 0.9995
NOISE_RATIOS = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
# The likelihood-ratio statistic above which the white noise is kept: the 5% level for a parameter on its boundary.
MIN_NOISE_STATISTIC = 2.7


@dataclass(frozen=True)
class ErrorModel:
    rho: float
    # The variance of the white noise over that of the AR(1) innovations. At 0, whitening is Prais-Winsten's.
    noise_ratio: float = 0.0

    def whiten_values(self, values: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, float]:
        """Return `values` whitened along the last axis, and the log-determinant of the errors' covariance.

        `gaps` holds each row's distance in time steps from the previous row, and infinity where a series starts.
        """
        weights = self.rho**gaps
        scales = np.sqrt((1 - self.rho**2) / (1 - weights**2))
        whitened = values.astype(np.float64)
        whitened[..., 1:] -= weights[1:] * values[..., :-1]
        whitened *= scales
        log_determinant = -2 * float(np.log(scales).sum())
        if not self.noise_ratio:
            return whitened, log_determinant
        # The Prais-Winsten transformation leaves the white noise with a tridiagonal covariance.
        bands = np.zeros((2, len(gaps)))
        bands[0] = 1 + self.noise_ratio * scales**2 * (1 + weights**2)
        bands[1, :-1] = -self.noise_ratio * weights[1:] * scales[1:] * scales[:-1]
        root = lapack.dpbtrf(bands, lower=1)[0]
        # SciPy's wrapper writes out of bounds if there is no right-hand side.
        if whitened.size:
            solved = lapack.dtbtrs(root, whitened.reshape(-1, len(gaps)).T, uplo="L", overwrite_b=1)[0]
            whitened = solved.T.reshape(values.shape)
        return whitened, log_determinant + 2 * float(np.log(root[0]).sum())


@dataclass(frozen=True)
class ErrorFit:
    model: ErrorModel
    # The estimate without white noise, which is the errors' lag-1 autocorrelation.
    autocorrelation: float
    # The likelihood-ratio statistic of `model` against independent errors.
    statistic: float


def fit_error_model(design: np.ndarray, response: np.ndarray, gaps: np.ndarray) -> ErrorFit:
    """Maximise the restricted likelihood. `design` is terms × rows, of full rank, and includes the constant.

    The autocorrelation of least-squares residuals is far too low when the terms drift too; this estimate is not.
    """
    columns = np.vstack([design, response])

    def compute_deviance(model: ErrorModel) -> float:
        whitened, log_determinant = model.whiten_values(columns, gaps)
        root, info = lapack.dpotrf(whitened @ whitened.T)
        if info:
            return 1e100
        logarithms = 2 * np.log(np.diag(root))
        return float((len(response) - len(design)) * logarithms[-1] + logarithms[:-1].sum()) + log_determinant

    def fit_rho(noise_ratio: float) -> tuple[float, ErrorModel]:
        result = optimize.minimize_scalar(
            lambda z: compute_deviance(ErrorModel(math.tanh(z), noise_ratio)),
            bounds=(0, math.atanh(MAX_RHO)),
            options={"xatol": 0.02},
        )
        return result.fun, ErrorModel(math.tanh(result.x), noise_ratio)

    deviance, plain_model = fit_rho(0.0)
    noisy_deviance, model = min(map(fit_rho, NOISE_RATIOS), key=lambda fit: fit[0])
    if deviance - noisy_deviance > MIN_NOISE_STATISTIC:
        deviance = noisy_deviance
    else:
        model = plain_model
    return ErrorFit(model, plain_model.rho, compute_deviance(ErrorModel(0.0)) - deviance)
