"""Headers of several rows, in which a row of group names stands above the column names."""

from collections import Counter
from itertools import pairwise

from featsel_core.io.cells import classify_cell, strip_cell


def join_header_rows(upper: list[str], lower: list[str]) -> list[str] | None:
    """Prefix the names in `lower` with their groups in `upper`. Return None if `upper` is a title or metadata."""
    upper, lower = [strip_cell(cell) for cell in upper], [strip_cell(cell) for cell in lower]
    if any(upper[len(lower) :]) or upper == lower:
        return None
    upper = upper[: len(lower)] + [""] * (len(lower) - len(upper))
    labels = [label for label in upper if label]
    if not labels or any(label.endswith(":") or label.startswith("#") for label in labels):
        return None
    # If the file repeats each group name over its columns, a blank cell has no group.
    has_repeats = any(left and left == right for left, right in pairwise(upper))
    groups, group = [], ""
    for label, name in zip(upper, lower, strict=True):
        group = label or ("" if has_repeats or not name else group)
        groups.append(group)
        group = group if name and name != label else ""
    names = [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(groups, lower, strict=True)]
    spans = Counter(group for group, name in zip(groups, lower, strict=True) if group and name and group != name)
    wide_group_count = sum(span > 1 for span in spans.values())
    if not wide_group_count or (upper[0] and len(set(labels)) == 1):
        return None

    has_full_height_names = any(label and name in ("", label) for label, name in zip(upper, lower, strict=True))
    # “Project,Alpha,,,” is a key and a value, padded to the width of the table.
    is_padded_metadata = all(upper[: len(labels)]) and not has_repeats
    has_dates = any(classify_cell(label) == "date" for label in labels)
    if is_padded_metadata:
        return names if has_full_height_names and all(classify_cell(label) == "text" for label in labels) else None
    resolves_duplicates = len(set(filter(None, names))) > len(set(filter(None, lower)))
    is_group_row = resolves_duplicates or (not has_dates and (has_repeats or wide_group_count > 1))
    return names if is_group_row else None
