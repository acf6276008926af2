"""The settings of the k-best sweep."""

from typing import Annotated

from pydantic import Field, field_validator

from featsel_core.base.errors import InputError
from featsel_core.base.settings import BaseSettings

MAX_DEGREE = 4
MAX_FOLDS = 20


class SweepSettings(BaseSettings):
    ks: tuple[Annotated[int, Field(ge=1)], ...] = tuple(range(1, 31))
    degree: Annotated[int, Field(ge=1, le=MAX_DEGREE)] = 2
    alpha: Annotated[float, Field(ge=0)] = 0.1
    folds: Annotated[int, Field(ge=0, le=MAX_FOLDS)] = 5
    standardize: bool = True

    @field_validator("ks")
    @classmethod
    def _normalize_ks(cls, ks: tuple[int, ...]) -> tuple[int, ...]:
        if not ks:
            raise InputError("The setting “ks” is empty.", "Give at least one number of variables to try.")
        return tuple(sorted(set(ks)))

    @field_validator("folds")
    @classmethod
    def _validate_folds(cls, folds: int) -> int:
        if folds == 1:
            raise InputError("The setting “folds” cannot be 1.", "Give 2 or more, or 0 for no cross-validation.")
        return folds
