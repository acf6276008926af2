"""The settings of class separation and of derived features."""

from typing import Annotated, Literal

from pydantic import Field

from featsel_core.base.settings import BaseSettings

Scale = Literal["rank", "std", "minmax", "class_minmax"]

SCALE_NAMES: frozendict[Scale, str] = frozendict(
    {
        "rank": "Rank",
        "std": "Standard deviations",
        "minmax": "Pooled range",
        "class_minmax": "Each class's range",
    }
)


class SeparationSettings(BaseSettings):
    scale: Scale = "rank"
    threshold: Annotated[float, Field(ge=0)] = 0.4
    beat_chance: bool = True
    # For a numeric target. None treats a few integer values as classes, and otherwise binarises at `quantile`.
    as_classes: bool | None = None
    quantile: Annotated[float, Field(gt=0, lt=1)] = 0.5


DEFAULT_SETTINGS = SeparationSettings()
