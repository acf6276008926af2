"""Built-in sample data sets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
lazy from sklearn.datasets import load_wine
lazy from statsmodels.datasets import anes96

from featsel_core.base.errors import check_type, create_unknown_name_error


@dataclass(frozen=True)
class Sample:
    title: str
    target: str
    description: str
    load: Callable[[], pd.DataFrame]


@cache
def _load_wine() -> pd.DataFrame:
    wine = load_wine(as_frame=True)
    return wine.data.assign(cultivar="cultivar " + (wine.target + 1).astype(str))


@cache
def _load_election() -> pd.DataFrame:
    survey = anes96.load_pandas().data
    return survey.assign(vote=survey["vote"].map({0: "Clinton", 1: "Dole"}))


def _generate_linear_data() -> pd.DataFrame:
    row_count, rng = 600, np.random.default_rng(7)
    frame = pd.DataFrame({f"true_{number}": rng.normal(size=row_count) for number in (1, 2, 3)})
    frame["true_group"] = rng.choice(["east", "north", "south"], row_count)
    frame["echo_of_true_1"] = frame["true_1"] + 0.6 * rng.normal(size=row_count)
    for number in range(1, 11):
        frame[f"noise_{number}"] = rng.normal(size=row_count)
    signal = 3 * frame["true_1"] - 2 * frame["true_2"] + frame["true_3"] + 2 * (frame["true_group"] == "north")
    return frame.assign(y=signal + 2 * rng.normal(size=row_count)).round(3)


_WINE_DESCRIPTION = "Chemical analyses of 178 Italian wines, by Forina and others, from scikit-learn."

SAMPLES = frozendict(
    {
        "wine": Sample("Wine: hue (a number)", "hue", _WINE_DESCRIPTION, lambda: _load_wine().drop(columns="cultivar")),
        "election": Sample(
            "Election: vote (two classes)",
            "vote",
            "944 respondents of the 1996 American National Election Study, from statsmodels.",
            _load_election,
        ),
        "cultivars": Sample("Wine: cultivar (three classes)", "cultivar", _WINE_DESCRIPTION, _load_wine),
        "generated": Sample(
            "Generated: known answer",
            "y",
            "Generated data. Only the four columns that start with “true” make y; the others are noise or an echo.",
            _generate_linear_data,
        ),
    }
)


def load_sample(name: str) -> pd.DataFrame:
    """Return a copy of "wine", "election", "cultivars" or "generated", whose targets are hue, vote, cultivar and y."""
    check_type("name", name, str, "the name of a sample")
    if name not in SAMPLES:
        raise create_unknown_name_error(name, SAMPLES, "sample")
    return SAMPLES[name].load().copy()
