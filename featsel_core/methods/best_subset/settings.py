"""The settings of best subset selection."""

from typing import Annotated, Literal

from pydantic import Field

from featsel_core.base.settings import BaseSettings

SubsetCriterion = Literal["bic", "aic", "cp", "adj_r2"]

CRITERION_NAMES = frozendict(bic="BIC", aic="AIC", cp="Mallows' Cp", adj_r2="adjusted R²")


class BestSubsetSettings(BaseSettings):
    max_variables: Annotated[int, Field(ge=1)] | None = None
    criterion: SubsetCriterion = "bic"
    # Whether the Stepwise page shows best subset instead of its direction. It changes no result.
    is_shown: bool = False
