"""The exception for invalid input."""

from collections.abc import Collection
from difflib import get_close_matches

from featsel_core.base.formatting import quote_name

_MAX_LISTED_NAMES = 10


class InputError(ValueError):
    """An invalid file, setting or argument. `problem` and `remedy` are complete sentences in plain text."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}" if remedy else problem)
        self.problem, self.remedy = problem, remedy


def create_unknown_name_error(name: str, known_names: Collection[str], kind: str = "column") -> InputError:
    """The remedy lists the close matches of `name`, or else the first `known_names`."""
    problem = f"There is no {kind} {quote_name(name)}."
    name_by_casefold = {known_name.casefold(): known_name for known_name in known_names}
    if matches := get_close_matches(name.casefold(), name_by_casefold):
        return InputError(problem, f"Did you mean {' or '.join(quote_name(name_by_casefold[key]) for key in matches)}?")
    listed_names = ", ".join(map(quote_name, list(known_names)[:_MAX_LISTED_NAMES]))
    return InputError(problem, f"Choose one of {listed_names}{' …' if len(known_names) > _MAX_LISTED_NAMES else '.'}")


def check_type(parameter: str, value: object, expected_type: type | tuple[type, ...], description: str) -> None:
    """Raise InputError unless `value` is an `expected_type`. `description` completes "`parameter` must be …"."""
    if not isinstance(value, expected_type):
        raise InputError(f"{parameter} must be {description}, got {type(value).__name__}.")
