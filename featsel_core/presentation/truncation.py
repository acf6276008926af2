"""Truncation of long names to distinct plain-text labels. Widths are in cells: a Latin letter is 1, a Hangul one 2."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, takewhile

# The cells that a label keeps of its name's prefix, and of the word in which it differs from other names.
_MIN_CONTEXT_WIDTH = 4


def get_display_width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_get_character_width, text))


def truncate_name(name: str, max_width: int) -> str:
    """Remove the middle of `name`, because long names usually differ at their start or end."""
    text = _normalize_text(name)
    if get_display_width(text) <= max_width:
        return text
    suffix = _take_prefix(text[::-1], (max_width - 1) // 3)[::-1]
    return f"{_take_prefix(text, max_width - 1 - get_display_width(suffix))}…{suffix}"


def truncate_names(names: Iterable[str], max_width: int) -> dict[str, str]:
    """Return a distinct label for each name. Colliding labels keep the substring that differs, or else get a number."""
    labels = _truncate_to_differences(names, max_width)
    used_labels = set(labels.values())
    for label, group in _group_collisions(labels).items():
        number = 1
        for name in group[1:]:
            while labels[name] in used_labels:
                number += 1
                labels[name] = f"{truncate_name(label, max_width - len(f' #{number}'))} #{number}"
            used_labels.add(labels[name])
    return labels


def _truncate_to_differences(names: Iterable[str], max_width: int) -> dict[str, str]:
    labels = {name: truncate_name(name, max_width) for name in names}
    max_tail_width = max_width - _MIN_CONTEXT_WIDTH - 1
    if max_tail_width <= _MIN_CONTEXT_WIDTH:
        return labels
    for group in _group_collisions(labels).values():
        texts = list(map(_normalize_text, group))
        if len(set(texts)) == 1:
            continue
        prefix_length = _get_common_prefix_length(texts)
        tails = [text[prefix_length:] for text in texts]
        if max(map(get_display_width, tails)) > max_tail_width:
            suffix_length = _get_common_prefix_length([tail[::-1] for tail in tails])
            infixes = [tail[: len(tail) - suffix_length] for tail in tails]
            infix_labels = _truncate_to_differences(infixes, max_tail_width - 1)
            tails = [infix_labels[infix] + "…" * bool(suffix_length) for infix in infixes]
        prefix = _take_prefix(texts[0][:prefix_length], max_width - 1 - max(map(get_display_width, tails))).rstrip()
        for name, tail in zip(group, tails, strict=True):
            labels[name] = f"{prefix}{'…' * bool(prefix_length)}{tail}"
    return labels


def _group_collisions(labels: dict[str, str]) -> dict[str, list[str]]:
    names_by_label = defaultdict(list)
    for name, label in labels.items():
        names_by_label[label].append(name)
    return {label: group for label, group in names_by_label.items() if len(group) > 1}


def _normalize_text(name: str) -> str:
    """NFC composes Hangul jamo and accents, so that a cut does not split a character."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _get_character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _take_prefix(text: str, max_width: int) -> str:
    widths = accumulate(map(_get_character_width, text))
    return text[: len(list(takewhile(lambda width: width <= max_width, widths)))]


def _get_common_prefix_length(texts: list[str]) -> int:
    """Exclude up to _MIN_CONTEXT_WIDTH characters of the word or number in which `texts` diverge."""
    common_length = length = len(list(takewhile(lambda chars: len(set(chars)) == 1, zip(*texts, strict=False))))
    while length > max(0, common_length - _MIN_CONTEXT_WIDTH) and texts[0][length - 1].isalnum():
        length -= 1
    return length
