"""The only dispatch from a target to its model family."""

from featsel_core.families.base import Family
from featsel_core.families.binomial import Binomial
from featsel_core.families.gaussian import Gaussian
from featsel_core.families.multinomial import Multinomial
from featsel_core.families.poisson import Poisson
from featsel_core.study.target import Target

_FAMILY_BY_KIND: frozendict[str, Family] = frozendict(
    {"numeric": Gaussian(), "two classes": Binomial(), "count": Poisson()}
)


def get_family(target: Target) -> Family:
    return Multinomial(len(target.classes)) if target.kind == "classes" else _FAMILY_BY_KIND[target.kind]
