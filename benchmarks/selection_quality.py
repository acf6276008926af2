"""The quality and cost of selections on real tables: `python -m benchmarks.selection_quality [SELECTOR ...]`.

Each table gets shuffled copies of its own columns as probes. A selector sees two thirds of the rows. Its list is
scored on the rest by the better of a linear model and gradient boosting, against all of the real columns.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import r2_score
from threadpoolctl import threadpool_limits
lazy import boruta
lazy import lightgbm

import featsel_core as fs
from benchmarks.public_data import get_reference_directory

TARGET = "target"
PROBE_COUNT = 20
BOOSTING_OPTIONS = frozendict(max_iter=150, learning_rate=0.07, max_leaf_nodes=15, l2_regularization=5, random_state=0)


def _is_regression(frame: pd.DataFrame) -> bool:
    return frame[TARGET].dtype.kind in "fi"


def _encode_for_trees(frame: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    encoded = frame.apply(lambda column: column if column.dtype.kind in "fi" else pd.factorize(column, sort=True)[0])
    return encoded.drop(columns=TARGET).fillna(encoded.median()), encoded[TARGET].to_numpy()


def select_by_rfecv(frame: pd.DataFrame) -> Sequence[str]:
    features, target = _encode_for_trees(frame)
    is_regression = _is_regression(frame)
    model_type = lightgbm.LGBMRegressor if is_regression else lightgbm.LGBMClassifier
    model = model_type(n_jobs=1, importance_type="gain", random_state=0, verbose=-1)
    search = RFECV(model, step=0.1, scoring="r2" if is_regression else "neg_brier_score")
    return list(features.columns[search.fit(features.to_numpy(float), target).support_])


def select_by_boruta(frame: pd.DataFrame) -> Sequence[str]:
    features, target = _encode_for_trees(frame)
    forest_type = RandomForestRegressor if _is_regression(frame) else RandomForestClassifier
    search = boruta.BorutaPy(forest_type(max_depth=5), "auto", max_iter=50, random_state=0)
    return list(features.columns[search.fit(features.to_numpy(float), target).support_])


SELECTORS: dict[str, Callable[[pd.DataFrame], Sequence[str]]] = {
    "recommended": lambda frame: fs.compare(fs.prepare(frame, TARGET)).recommended,
    "shortlist": lambda frame: fs.compare(fs.prepare(frame, TARGET)).shortlist,
    "nonlinear": lambda frame: fs.select_nonlinear(fs.prepare(frame, TARGET)).selected,
    "rfecv": select_by_rfecv,
    "boruta": select_by_boruta,
}


def compute_test_skill(frame: pd.DataFrame, names: Sequence[str], train_count: int) -> float:
    """Return R² or the Brier skill on the rows after `train_count`."""
    if not names:
        return 0.0
    features, target = frame[sorted(names)], frame[TARGET]
    numeric = features.select_dtypes("number")
    typed = features.astype(dict.fromkeys(features.columns.difference(numeric.columns), "category"))
    standardized = (numeric - numeric[:train_count].mean()) / numeric[:train_count].std(ddof=0)
    dummies = pd.get_dummies(typed.assign(**standardized.fillna(0)), dtype=float)
    if _is_regression(frame):
        models = RidgeCV(np.logspace(-2, 3, 6)), HistGradientBoostingRegressor(**BOOSTING_OPTIONS)
        expected, method = target, "predict"
    else:
        models = LogisticRegression(max_iter=300), HistGradientBoostingClassifier(**BOOSTING_OPTIONS)
        expected, method = pd.get_dummies(target, dtype=float), "predict_proba"
    skills = []
    for model, inputs in zip(models, (dummies, typed), strict=True):
        predicted = getattr(model.fit(inputs[:train_count], target[:train_count]), method)(inputs[train_count:])
        skills.append(r2_score(expected[train_count:], predicted, multioutput="variance_weighted"))
    return max(skills)


def measure_table(path: Path, seed: int, selector_names: Sequence[str]) -> list[dict[str, object]]:
    rng, frame = np.random.default_rng(seed), pd.read_parquet(path)
    real_names = [name for name in frame.columns if name != TARGET]
    for index, source in enumerate(rng.choice(real_names, PROBE_COUNT)):
        frame = frame.assign(**{f"probe_{index}": rng.permutation(frame[source].to_numpy())})
    frame = frame.take(rng.permutation(len(frame))).take(rng.permutation(frame.shape[1]), axis=1).reset_index(drop=True)
    train_count = 2 * len(frame) // 3
    full_skill, records = compute_test_skill(frame, real_names, train_count), []
    for selector in selector_names:
        start = time.process_time()
        names = SELECTORS[selector](frame[:train_count])
        seconds = time.process_time() - start
        loss = full_skill - compute_test_skill(frame, names, train_count)
        counts = {"columns": len(names), "probes": len(set(names) - set(real_names))}
        records.append({"selector": selector, "table": path.stem, "seed": seed, "loss": loss, **counts, "cpu": seconds})
    return records


@threadpool_limits.wrap(limits=1)
def run_benchmark() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("selectors", nargs="*", choices=list(SELECTORS))
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--tables", type=Path, help="a directory of Parquet files with a column called target")
    arguments = parser.parse_args()
    paths = sorted((arguments.tables or get_reference_directory() / "quality" / "tables").glob("*.parquet"))
    selectors = arguments.selectors or ["recommended", "shortlist", "nonlinear", "rfecv"]
    results = pd.DataFrame(
        [record for seed in range(arguments.seeds) for path in paths for record in measure_table(path, seed, selectors)]
    )
    print(results.pivot_table(["loss", "columns"], "table", "selector").round(3).to_string())
    totals = results.groupby(["selector", "seed"]).agg(
        mean_loss=("loss", "mean"),
        worst_loss=("loss", "max"),
        columns=("columns", "sum"),
        probes=("probes", "sum"),
        cpu_seconds=("cpu", "sum"),
    )
    print(totals.round(4).to_string())


if __name__ == "__main__":
    run_benchmark()
