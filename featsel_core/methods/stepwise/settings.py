"""The settings of forward, backward and stepwise selection."""

from typing import Annotated, Literal, Self

from pydantic import Field

from featsel_core.base.settings import BaseSettings

Direction = Literal["forward", "backward", "both"]
Criterion = Literal["p", "aic", "bic"]
SignificanceLevel = Annotated[float, Field(gt=0, le=1)]

# (alpha_enter, alpha_remove) by preset name.
LEVEL_PRESETS = frozendict(Default=(0.05, 0.05), Strict=(0.01, 0.01), SPSS=(0.05, 0.10), SAS=(0.15, 0.15))
# SAS's REG has other defaults for one direction. The unused level is equal, so that the two never conflict.
_SAS_LEVELS = frozendict(forward=(0.50, 0.50), backward=(0.10, 0.10))


def get_level_presets(direction: Direction) -> frozendict[str, tuple[float, float]]:
    return LEVEL_PRESETS | {"SAS": _SAS_LEVELS.get(direction, LEVEL_PRESETS["SAS"])}


class StepwiseSettings(BaseSettings):
    direction: Direction = "both"
    alpha_enter: SignificanceLevel = LEVEL_PRESETS["Default"][0]
    alpha_remove: SignificanceLevel = LEVEL_PRESETS["Default"][1]
    criterion: Criterion = "p"
    max_variables: Annotated[int, Field(ge=1)] | None = None

    @property
    def uses_alpha_enter(self) -> bool:
        return self.criterion == "p" and self.direction != "backward"

    @property
    def uses_alpha_remove(self) -> bool:
        return self.criterion == "p" and self.direction != "forward"

    @property
    def has_conflicting_levels(self) -> bool:
        return self.uses_alpha_enter and self.uses_alpha_remove and self.alpha_enter > self.alpha_remove

    def replace_direction(self, direction: Direction) -> Self:
        """Change the direction. If the levels are a preset's, they become that preset's for the new direction."""
        preset_by_levels = {levels: name for name, levels in get_level_presets(self.direction).items()}
        levels = self.alpha_enter, self.alpha_remove
        enter, remove = get_level_presets(direction).get(preset_by_levels.get(levels, ""), levels)
        return self.replace(direction=direction, alpha_enter=enter, alpha_remove=remove)
