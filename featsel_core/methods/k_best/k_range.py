"""The valid range of k for a study."""

from featsel_core.methods.k_best.settings import SweepSettings
from featsel_core.study.study import Study


def get_k_bounds(study: Study) -> tuple[int, int]:
    return max(len(study.locked), 1), max(len(study.features), 1)


def clip_ks(study: Study, settings: SweepSettings) -> SweepSettings:
    """Return `settings` with each k clipped to the bounds of `study`."""
    min_k, max_k = get_k_bounds(study)
    return settings.replace(ks=[min(max(k, min_k), max_k) for k in settings.ks])
