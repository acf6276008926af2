"""The dashboard's server-wide settings. Each is read from the environment variable FEATSEL_<NAME>."""

import os
from typing import Annotated, Self

from pydantic import Field

from featsel_core.base.errors import InputError
from featsel_core.base.settings import BaseSettings


class ServerSettings(BaseSettings):
    # The budget for the files and parsed tables of all visitors.
    memory_mb: Annotated[float, Field(gt=0)] = 4096
    # How long a disconnected tab's table and settings are kept.
    retention_minutes: Annotated[float, Field(ge=0)] = 480
    # How long its session and cached results are kept. Streamlit's `disconnectedSessionTTL` must be longer.
    session_timeout_seconds: Annotated[float, Field(gt=0, le=240)] = 120

    @classmethod
    def read_environment(cls) -> Self:
        settings = cls()
        for name in cls.model_fields:
            if (value := os.environ.get(variable := f"FEATSEL_{name.upper()}")) is not None:
                try:
                    settings = settings.replace(**{name: value})
                except InputError as error:
                    raise InputError(f"{variable} is invalid. {error}") from None
        return settings
