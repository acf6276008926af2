"""The settings of every call in one frozen value, which is the only state beside the table."""

from typing import Literal

from featsel_core.base.settings import BaseSettings
from featsel_core.io.settings import ReadSettings
from featsel_core.methods.best_subset.settings import BestSubsetSettings
from featsel_core.methods.k_best.settings import SweepSettings
from featsel_core.methods.separation.settings import SeparationSettings
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.study.settings import Names, PrepareSettings


class CompareSettings(BaseSettings):
    own: Names = ()
    hand_on: Literal["recommended", "own"] = "recommended"


class Settings(BaseSettings):
    read: ReadSettings = ReadSettings()
    prepare: PrepareSettings = PrepareSettings()
    stepwise: StepwiseSettings = StepwiseSettings()
    best_subset: BestSubsetSettings = BestSubsetSettings()
    sweep: SweepSettings = SweepSettings()
    separation: SeparationSettings = SeparationSettings()
    compare: CompareSettings = CompareSettings()


DEFAULTS = Settings()
