"""The ordered lessons, and the URL query parameters that reproduce a result."""

from collections.abc import Mapping

from featsel_core.lessons import (
    adjusted_r2,
    curves,
    dependent_rows,
    derived_search,
    directions,
    overfitting,
    pure_noise,
    univariate_ranking,
    wasserstein,
)
from featsel_core.lessons.base import SEEDS, LessonResult

_MODULES = (
    adjusted_r2,
    pure_noise,
    dependent_rows,
    directions,
    univariate_ranking,
    overfitting,
    wasserstein,
    derived_search,
    curves,
)
LESSONS = frozendict({module.LESSON.name: module.LESSON for module in _MODULES})


def normalize_query(parameters: Mapping[str, str]) -> dict[str, str]:
    """Return the lesson name, its slider values and the seed. A missing or invalid parameter takes its default."""
    lesson = LESSONS.get(parameters.get("lesson", "").lower(), _MODULES[0].LESSON)
    values = {name: str(value) for name, value in lesson.parse_query(parameters).items()}
    return {"lesson": lesson.name, **values, "seed": str(_parse_seed(parameters.get("seed", "")))}


def run_lesson(parameters: Mapping[str, str]) -> LessonResult:
    query = normalize_query(parameters)
    lesson = LESSONS[query["lesson"]]
    return lesson.run(int(query["seed"]), **lesson.parse_query(query))


def _parse_seed(text: str) -> int:
    try:
        return int(text) if int(text) in SEEDS else SEEDS[0]
    except ValueError:
        return SEEDS[0]
