"""What a column's name says about the structure of the rows."""

import re

from featsel_core.study.roles import normalize_name

# Each names a unit by itself, as in `Subject` or `store`.
_UNIT_NOUNS = (
    "subject|subj|patient|participant|person|individual|respondent|volunteer|customer|cust|client|user|employee"
    "|student|pupil|household|store|shop|firm|company|school|hospital|clinic|animal|mouse|rat|chick|cow|speaker"
    "|device|machine|engine|sensor|station|환자|고객"
)
# These need a suffix, because alone they often name a category or a quantity.
_ENTITY_NOUNS = (
    f"{_UNIT_NOUNS}|account|batch|branch|case|center|centre|child|cluster|driver|family|group|lot|member|player|plot"
    "|session|site|teacher|team|unit|vehicle|well"
)
_UNIT_NAME = re.compile(
    rf"(?P<noun>{_UNIT_NOUNS})|(.* )?(?P<entity>{_ENTITY_NOUNS}) ?(id|no|nr|num|number|code|key|name|번호)"
    r"|((?P<prefix>.*) )?(id|uid|uuid|guid|pid)|id (?P<suffix>.*)|u?subjid"
)
# `region_id` and `category_id` are coded categories.
_CATEGORY_WORD = re.compile(
    r"\b(category|cat|class|type|status|level|grade|colou?r|brand|region|zone|zip|postal|neighbou?rhood|district"
    r"|source|disposition|method|reason|channel|genre|education|occupation|treatment)\b"
)
_TIME_NAME = re.compile(
    r"(.* )?(year|yr|quarter|qtr|month|week|day|days|weeks|date|hour|time|timestamp|datetime|period"
    r"|epoch|step|tick|wave|visit|cycle|연도|년도)( (id|no|nr|num|number|index|idx|key|s|ms|sec))?|t|fy|yyyymm(dd)?"
)


def get_unit_noun(name: str) -> str | None:
    """Return "subject" for `subject#`, "group" for `id`, and None if `name` does not identify a unit."""
    normalized = normalize_name(name)
    match = _UNIT_NAME.fullmatch(f"{normalized} no" if name.endswith("#") else normalized)
    if match is None or is_time_name(name) or _CATEGORY_WORD.search(normalized):
        return None
    noun = match["noun"] or match["entity"] or "group"
    is_regular = noun.isascii() and not noun.endswith(("y", "ch", "child", "mouse", "subj", "cust"))
    return noun if is_regular else "group"


def is_time_name(name: str) -> bool:
    return _TIME_NAME.fullmatch(normalize_name(name)) is not None
