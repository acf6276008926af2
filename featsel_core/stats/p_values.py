"""Base-10 logarithms of p-values, which can be ranked even where the p-values underflow."""

import math
from collections.abc import Callable

from scipy import special

LN10 = math.log(10)
# Below this, SciPy's survival functions lose precision before they underflow.
_MIN_ACCURATE_P_VALUE = 1e-250


def compute_f_log10_p(statistic: float, df: float, df_residual: float) -> float:
    if math.isinf(statistic):
        return -math.inf
    tail = special.fdtrc(df, df_residual, statistic)
    if not tail < _MIN_ACCURATE_P_VALUE:
        return math.log10(tail)
    # The tail is the incomplete beta function at x, whose continued fraction (DLMF 8.17.22) converges fast here.
    a, b, odds = df_residual / 2, df / 2, statistic * df / df_residual
    x = 1 / (1 + odds)

    def compute_term(step: int) -> tuple[float, float]:
        m = step // 2
        numerator = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        return numerator * x / ((a + step - 1) * (a + step)), 1.0

    log_prefactor = -a * math.log1p(odds) - b * math.log1p(1 / odds) - math.log(a) - special.betaln(a, b)
    return float(log_prefactor - math.log(_evaluate_continued_fraction(1.0, compute_term))) / LN10


def compute_chi2_log10_p(statistic: float, df: float) -> float:
    if math.isinf(statistic):
        return -math.inf
    tail = special.chdtrc(df, statistic)
    if not tail < _MIN_ACCURATE_P_VALUE:
        return math.log10(tail)
    # Legendre's continued fraction for the upper incomplete gamma function.
    a, x = df / 2, statistic / 2
    fraction = _evaluate_continued_fraction(x + 1 - a, lambda step: (step * (a - step), x + 2 * step + 1 - a))
    return (a * math.log(x) - x - math.lgamma(a) - math.log(fraction)) / LN10


def _evaluate_continued_fraction(start: float, compute_term: Callable[[int], tuple[float, float]]) -> float:
    """Evaluate start + a₁/(b₁ + a₂/(b₂ + …)), by Lentz's method."""
    value, forward, backward = start, start, 0.0
    for step in range(1, 1000):
        a, b = compute_term(step)
        backward = 1 / (b + a * backward)
        forward = b + a / forward
        value *= forward * backward
        if abs(forward * backward - 1) < 1e-14:
            break
    return value
