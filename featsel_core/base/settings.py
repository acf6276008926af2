"""The base class of all settings: frozen, validated, hashable and serialisable as JSON."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from featsel_core.base.errors import InputError


class BaseSettings(BaseModel):
    """`dict(settings)` gives the keyword arguments of the corresponding public call."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise _convert_validation_error(error) from None
        except TypeError:
            # pydantic passes a nested mapping to this method as keyword arguments.
            raise InputError(f"Setting names must be strings, got {values!r:.80}.") from None

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**dict(self), **changes})


def _convert_validation_error(error: ValidationError) -> InputError:
    details = error.errors()[0]
    cause = details.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return cause
    setting = details["loc"][0] if details["loc"] else error.title
    if details["type"] == "extra_forbidden":
        return InputError(f"There is no setting “{setting}”.", "Remove it or correct its spelling.")
    if details["type"] == "missing":
        return InputError(f"The setting “{setting}” is missing.", "Give it a value.")
    remedy = details["msg"].replace("Input should", "It should").replace("a valid tuple", "a list")
    return InputError(f"The setting “{setting}” cannot be {details['input']!r:.80}.", f"{remedy}.")
