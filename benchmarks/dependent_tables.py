"""Seeded tables whose rows are not independent, with no effect or with one planted effect."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import featsel_core as fs

FEATURE_COUNT = 8
FEATURES = [f"x{index}" for index in range(FEATURE_COUNT)]
PLANTED_FEATURE = FEATURES[0]
# The planted feature explains 80% of the variance of the latent target.
PLANTED_SLOPE = 2.0
TARGET_TYPES = ("numeric", "two classes", "three classes", "count")
WALK_LENGTH = 200

type ColumnSampler = Callable[[np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Scenario:
    # Called once for each feature, and once for the noise of the target.
    draw_column: ColumnSampler
    # The columns that reveal the structure.
    index_columns: frozendict[str, np.ndarray | pd.Index] = frozendict()
    # The number of times that each row occurs.
    copy_count: int = 1

    def generate_table(self, target_type: str, seed: int, slope: float = 0.0) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame({**self.index_columns, **{name: self.draw_column(rng) for name in FEATURES}})
        latent = self.draw_column(rng) + slope * frame[PLANTED_FEATURE].to_numpy()
        frame["y"] = _encode_target((latent - latent.mean()) / latent.std(), target_type, rng)
        if self.copy_count == 1:
            return frame
        return frame.iloc[rng.permutation(np.repeat(frame.index, self.copy_count))].reset_index(drop=True)

    def prepare_study(self, target_type: str, seed: int, slope: float = 0.0) -> fs.Study:
        frame = self.generate_table(target_type, seed, slope)
        return fs.prepare(frame, "y", target_type="count" if target_type == "count" else "auto")


def _encode_target(latent: np.ndarray, target_type: str, rng: np.random.Generator) -> np.ndarray:
    if target_type == "numeric":
        return latent
    if target_type == "count":
        return rng.poisson(np.exp(2 + latent / 2))
    labels = ["no", "yes"] if target_type == "two classes" else ["low", "middle", "high"]
    return np.asarray(pd.qcut(latent, len(labels), labels=labels), str)


def create_subject_scenario(sizes: np.ndarray) -> Scenario:
    subjects = np.repeat(np.arange(len(sizes)), sizes)
    return Scenario(
        lambda rng: rng.normal(size=len(sizes))[subjects] + rng.normal(0, 0.5, len(subjects)),
        frozendict(subject=subjects + 101),
    )


def create_panel_scenario(unit_count: int, period_count: int, shared_weight: float) -> Scenario:
    """Each unit has its own level and random walk, plus `shared_weight` times a walk that all units share."""

    def draw_column(rng: np.random.Generator) -> np.ndarray:
        steps = rng.normal(size=(unit_count, period_count)) + shared_weight * rng.normal(size=period_count)
        return (steps.cumsum(axis=1) + rng.normal(0, 2, (unit_count, 1))).ravel()

    dates = pd.date_range("2020-01-05", periods=period_count, freq="W")
    stores = np.repeat([f"S{index:02}" for index in range(unit_count)], period_count)
    return Scenario(draw_column, frozendict(store=stores, date=np.tile(dates, unit_count)))


def draw_walk(rng: np.random.Generator) -> np.ndarray:
    return rng.normal(size=WALK_LENGTH).cumsum()


_DATES = pd.date_range("2020-01-01", periods=WALK_LENGTH)
_SWAPPED_ORDER = np.r_[:50, 51, 50, 52:WALK_LENGTH]

SCENARIOS = frozendict(
    {
        "50 subjects × 12 rows": create_subject_scenario(np.full(50, 12)),
        "40 subjects, 2 to 60 rows": create_subject_scenario(np.geomspace(2, 60, 40).round().astype(int)),
        "80 rows × 5 copies": Scenario(lambda rng: rng.normal(size=80), copy_count=5),
        "Walks, no date": Scenario(draw_walk),
        "Walks, year": Scenario(draw_walk, frozendict(year=np.arange(WALK_LENGTH) + 1820)),
        "Walks, sorted date": Scenario(draw_walk, frozendict(date=_DATES)),
        "Walks, two dates swapped": Scenario(draw_walk, frozendict(date=_DATES[_SWAPPED_ORDER])),
        "Walks plus noise, date": Scenario(
            lambda rng: draw_walk(rng) + rng.normal(0, 2, WALK_LENGTH), frozendict(date=_DATES)
        ),
        "Panel, 30 stores × 20 weeks": create_panel_scenario(30, 20, 0.0),
        "Panel with shared drift": create_panel_scenario(30, 20, 1.0),
        "4 stores × 100 weeks": create_panel_scenario(4, 100, 1.0),
    }
)
