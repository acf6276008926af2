import numpy as np
import pandas as pd
from scipy import stats

SCALES = ["rank", "std", "minmax", "class_minmax"]


def compute_scipy_distance(values, class_mask, scale):
    values, class_mask = np.asarray(values, float), np.asarray(class_mask)
    class_mask, values = class_mask[~np.isnan(values)], values[~np.isnan(values)]
    if scale == "rank":
        values = 2 * stats.rankdata(values) / len(values)
    elif scale != "class_minmax":
        values = values / (values.std() if scale == "std" else np.ptp(values))
    sides = [values[class_mask], values[~class_mask]]
    if scale == "class_minmax":
        sides = [(side - side.min()) / (np.ptp(side) or 1) for side in sides]
    return stats.wasserstein_distance(*sides)


def make_mixed_table(class_probabilities, n_rows=900):
    rng = np.random.default_rng(1)
    y = rng.choice(len(class_probabilities), n_rows, p=class_probabilities)
    normal = rng.normal(size=(5, n_rows))
    columns = {
        "shifted": normal[0] + y,
        "wider": normal[1] * (1 + y),
        "tied": np.round(normal[2] + y / 2),
        "skewed": np.exp(2 * normal[3]).round(1),
        "incomplete": np.where(rng.random(n_rows) < 0.3, np.nan, normal[4] - y),
        "flag": (rng.random(n_rows) < 0.1 + 0.1 * y).astype(float),
    }
    return pd.DataFrame({**columns, "y": y})
