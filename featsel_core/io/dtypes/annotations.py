"""Numbers with an annotation: a detection limit (“<0.5”) or a flag (“12.5e”, “15.2 (p)”, “34.6*”)."""

import re
from typing import NamedTuple

from featsel_core.io.dtypes.dictionary import Patterns
from featsel_core.io.dtypes.number_format import NumberFormat, match_number_format

_ANNOTATED = re.compile(
    r"(?P<bound>(?:[<>]=?|[≤≥≦≧＜＞])\s?)?(?P<number>.{1,40}?)"
    r"(?:\s?(?P<flag>[*†‡§¶#]{1,3}|[¹²³⁴-⁹ᵃᵇᶜᵈᵉᵖʳ]{1,2}\)?|\([A-Za-z*]\)|\[(?:[A-Za-z]|[0-9]{1,2})\]|[A-Za-z]))?"
)
# These letters scale the number, as in 1.2k and 3M, or are its unit.
_SCALE_LETTERS = frozenset("kKmMg")
# A column with at most this many distinct plain integers may be a scale such as 1, 2, 3, >3 or 1, 2a, 2b, 3.
_MAX_SCALE_LEVELS = 8


class AnnotatedNumber(NamedTuple):
    spec: NumberFormat  # its prefix and suffix include the annotation
    is_censored: bool
    flag: str

    @property
    def may_be_code(self) -> bool:
        """Whether this is an integer with a bare letter, like the item “1a”."""
        return self.flag.isascii() and self.flag.isalpha() and not self.spec.marks


def match_annotated_number(text: str) -> AnnotatedNumber | None:
    match = _ANNOTATED.fullmatch(text)
    if not (match and (match["bound"] or match["flag"])):
        return None
    if match["flag"] and (spec := match_number_format(text[match.start("number") :])) and len(spec.unit) > 1:
        return _create_annotated_number(match, spec, "") if match["bound"] else None  # the last letter of a unit
    spec = match_number_format(match["number"])
    return spec and _create_annotated_number(match, spec, match["flag"] or "")


def _create_annotated_number(match: re.Match[str], spec: NumberFormat, flag: str) -> AnnotatedNumber:
    flag_length = len(match.string) - match.end("number") if flag else 0
    spec = spec._replace(
        prefix_length=spec.prefix_length + match.start("number"), suffix_length=spec.suffix_length + flag_length
    )
    return AnnotatedNumber(spec, bool(match["bound"]), flag)


def find_annotated_numbers(patterns: Patterns, formats: dict[int, NumberFormat]) -> dict[int, AnnotatedNumber]:
    """Return the annotated patterns by index, or none if they are levels or codes. `formats` are the other numbers."""
    found = {index: number for index, text in enumerate(patterns.texts) if (number := match_annotated_number(text))}
    plain_indices = [index for index in formats if index not in found]
    if not (found and plain_indices):
        return {}
    plain_count, distinct_count = patterns.counts[plain_indices].sum(), patterns.get_value_mask(plain_indices).sum()
    is_integer = not any(formats[index].marks for index in plain_indices)
    if is_integer and distinct_count <= _MAX_SCALE_LEVELS and plain_count > 2 * distinct_count:
        return {}
    letters = {index: number.flag for index, number in found.items() if number.flag.isascii() and number.flag.isalpha()}
    is_unit = len(set(letters.values())) == 1 and patterns.counts[list(letters)].sum() > plain_count
    is_code = patterns.counts[list(letters)].sum() > 2 * plain_count or (
        is_integer and any(re.fullmatch("[0-9]+[aA]", patterns.texts[index]) for index in letters)  # 12a, 12b
    )
    if is_unit or is_code or not _SCALE_LETTERS.isdisjoint(letters.values()):
        return {index: number for index, number in found.items() if index not in letters}
    return found
