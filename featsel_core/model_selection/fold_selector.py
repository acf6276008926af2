"""The interface through which a selection method takes part in cross-validation."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

# Indices into `CrossValidation.names`, which is in file order.
type VariableIndices = tuple[int, ...]


@dataclass(frozen=True)
class FoldSelector:
    """A selection rule that can run with one fold excluded.

    Selectors are created on every call, also when their scores are cached, so creation must be cheap and must not
    raise. Expensive setup belongs in the callables.

    Attributes:
        select_variables: Takes the fold to exclude, or None for all rows. The result starts with the locked
            variables. Raising `InputError` omits the selector from the comparison, with the error as the reason.
        cache_key: Every input of `select_variables` that `CrossValidation.key` does not cover.
        get_notes: Returns notes for the comparison's result. Called after the last fold.
        is_thread_safe: Whether the folds may run in parallel, by `CrossValidation.map_folds`.
    """

    select_variables: Callable[[int | None], VariableIndices]
    cache_key: Hashable = ()
    get_notes: Callable[[], Sequence[str]] = tuple
    is_thread_safe: bool = False
