"""Conversion of a version 1 settings file to the current version, with its meaning kept."""

from collections.abc import Hashable
from typing import Any

from featsel_core.base.errors import InputError
from featsel_core.study.generated import make_unique_name
from featsel_core.study.settings import OPERATOR_SYMBOLS, Derived

_NAME_LISTS = (
    *(("prepare", setting) for setting in ("exclude", "include", "categorical", "lock")),
    ("compare", "own"),
)
_PAIR_LISTS = ("missing", "missing_codes", "missing_by_column", "missing_codes_by_column")


def migrate_version_1(parts: dict[str, Any]) -> None:
    """Update the parsed file `parts` in place. A malformed value is left for validation to report."""
    prepare = parts.setdefault("prepare", {})
    if not isinstance(prepare, dict):
        return
    prepare.setdefault("outliers", "keep")
    if not isinstance(entries := prepare.get("derived"), list):
        return
    try:
        features = [Derived.model_validate(entry) for entry in entries]
    except InputError, ValueError:
        return
    prepare["derived"], new_names = _rename_features(features)

    def rename_column(name: Any) -> Any:
        return new_names.get(name, name) if isinstance(name, str) else name

    for part, setting in _NAME_LISTS:
        if isinstance(values := parts.get(part), dict) and (names := values.get(setting)):
            values[setting] = list(map(rename_column, names)) if isinstance(names, list) else rename_column(names)
    for setting in _PAIR_LISTS:
        if isinstance(pairs := prepare.get(setting), dict):
            prepare[setting] = {rename_column(name): value for name, value in pairs.items()}
        elif isinstance(pairs, list):
            prepare[setting] = [
                [rename_column(pair[0]), *pair[1:]] if isinstance(pair, list) and pair else pair for pair in pairs
            ]


def _rename_features(features: list[Derived]) -> tuple[list[Derived], dict[str, str]]:
    """Return the features with renamed operands, and the current name for each version 1 name.

    Version 1 wrote formulas without parentheses, and took a × b and b × a for two features.
    """
    new_names, names_by_key, renamed_features = dict[str, str](), dict[Hashable, str](), []
    for feature in {(feature.left, feature.op, feature.right): feature for feature in features}.values():
        old_name = make_unique_name(f"{feature.left} {OPERATOR_SYMBOLS[feature.op]} {feature.right}", new_names)
        renamed = feature.replace(
            left=new_names.get(feature.left, feature.left), right=new_names.get(feature.right, feature.right)
        )
        if renamed.key not in names_by_key:
            names_by_key[renamed.key] = make_unique_name(renamed.formula, names_by_key.values())
        new_names[old_name] = names_by_key[renamed.key]
        renamed_features.append(renamed)
    return renamed_features, new_names
