"""How often the 95% interval of a slope covers its true value, by type of standard error."""

import numpy as np
import pandas as pd
from scipy import signal

import featsel_core as fs

TABLE_COUNT = 200
ROW_COUNT = 400
GROUP_SIZE = 10
AUTOCORRELATION = 0.9


def prepare_study(structure: str, seed: int) -> fs.Study:
    """The true slope of `y` on `x` is 1. Both `x` and the errors have the dependence."""
    rng, index = np.random.default_rng(seed), np.arange(ROW_COUNT)
    noise = rng.normal(size=(2, ROW_COUNT))
    if structure == "groups":
        x, errors = noise + rng.normal(size=(2, ROW_COUNT // GROUP_SIZE)).repeat(GROUP_SIZE, axis=1)
        frame = pd.DataFrame({"x": x, "y": x + errors, "unit": index // GROUP_SIZE})
        return fs.prepare(frame, "y", group_by="unit", order_by=False)
    x, errors = signal.lfilter([1], [1, -AUTOCORRELATION], noise)
    return fs.prepare(pd.DataFrame({"x": x, "y": x + errors, "t": index}), "y", group_by=False, order_by="t")


def main() -> None:
    for structure in ("groups", "autocorrelation"):
        models = [fs.fit_selection(prepare_study(structure, seed), ["x"]) for seed in range(TABLE_COUNT)]
        for errors in models[0].covariance_types:
            slopes = [fs.robust_coefficients(model, errors).loc["x"] for model in models]
            coverage = np.mean([slope["ci_low"] <= 1 <= slope["ci_high"] for slope in slopes])
            print(f"{structure}, {errors}: {coverage:.1%}")


if __name__ == "__main__":
    main()
