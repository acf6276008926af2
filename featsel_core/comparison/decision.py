"""The rules that choose the recommended list and the shortlist among the candidates."""

import math
from collections.abc import Mapping, Sequence, Set

from scipy import special

from featsel_core.comparison.candidate import Candidate
from featsel_core.stats.ranking import TIE_TOLERANCE

# A loss of skill is negligible below MIN_TOLERANCE, or below this fraction of the skill or of what is unexplained.
MIN_TOLERANCE = 0.001
MAX_RELATIVE_TOLERANCE = 0.05
# A larger loss is accepted while it is within its noise: this many paired standard errors, up to MAX_TOLERANCE.
TOLERATED_STD_ERRORS = 0.5
MAX_TOLERANCE = 0.003
# Variables that no test supports must together raise the skill by this many paired standard errors.
SIGNIFICANT_STD_ERRORS = 2.0
# With autocorrelated rows, they must also pass a one-sided test at this level.
FOLD_TEST_ALPHA = 0.025
# The end of the nonlinear path is cut only if its gain plus one paired standard error is below this margin.
NON_INFERIORITY_MARGIN = 0.004

type Candidates = Mapping[str, Candidate]


def find_best(candidates: Candidates) -> str:
    """Skill is at most 1, so the tie tolerance is absolute. A tie goes to the earlier name."""
    max_skill = max(candidate.skill for candidate in candidates.values())
    return next(name for name, candidate in candidates.items() if candidate.skill >= max_skill - TIE_TOLERANCE)


def is_significantly_better(candidate: Candidate, other: Candidate) -> bool:
    return candidate.skill - other.skill > SIGNIFICANT_STD_ERRORS * candidate.compute_paired_std_error(other)


def _is_better_across_folds(candidate: Candidate, other: Candidate) -> bool:
    """A paired t-test on the folds, since neighbouring blocks of a drifting series share their errors."""
    gains = candidate.fold_skills - other.fold_skills
    critical_value = special.stdtrit(len(gains) - 1, 1 - FOLD_TEST_ALPHA)
    return bool(gains.mean() > critical_value * gains.std(ddof=1) / math.sqrt(len(gains)))


def choose_recommended(
    candidates: Candidates, supported: Set[str], nonlinear_path: Sequence[str], is_autocorrelated: bool
) -> str:
    """`supported` holds the variables that some test supports; `nonlinear_path` names its prefixes in order."""
    eligible = {name: candidate for name, candidate in candidates.items() if supported >= set(candidate.selected)}
    reference, best = eligible[find_best(eligible)], candidates[find_best(candidates)]
    max_tolerance = MAX_TOLERANCE
    needs_fold_test = is_autocorrelated and reference.skill > 0
    if is_significantly_better(best, reference) and (not needs_fold_test or _is_better_across_folds(best, reference)):
        # Unsupported variables are as likely to be noise as not, so as few as the noise allows are taken.
        eligible, reference, max_tolerance = dict(candidates), best, math.inf
    if reference.skill <= 0:
        return "none"
    winner = _find_shortest(
        {name: item for name, item in eligible.items() if _is_loss_negligible(item, reference, max_tolerance)}
    )
    if winner == "none" or not nonlinear_path:
        return winner
    # On a small table the best score is noisy, so a list is shortened only where that is shown to be harmless.
    whole_path = candidates[nonlinear_path[-1]]
    prefix = next(name for name in nonlinear_path if _is_non_inferior(candidates[name], whole_path))
    return max(winner, prefix, key=lambda name: len(candidates[name].selected))


def choose_shortlist(candidates: Candidates, winner: str) -> str:
    """Return the shortest candidate within one standard error of the best, or `winner` if none is shorter."""
    best = candidates[find_best(candidates)]
    threshold = best.skill - best.skill_std_error - TIE_TOLERANCE
    shortest = _find_shortest({name: item for name, item in candidates.items() if item.skill >= threshold})
    return min(winner, shortest, key=lambda name: len(candidates[name].selected))


def _find_shortest(candidates: Candidates) -> str:
    min_size = min(len(candidate.selected) for candidate in candidates.values())
    shortest = {name: candidate for name, candidate in candidates.items() if len(candidate.selected) == min_size}
    return find_best(shortest)


def _is_loss_negligible(candidate: Candidate, reference: Candidate, max_tolerance: float) -> bool:
    tolerance = max(
        min(MIN_TOLERANCE, MAX_RELATIVE_TOLERANCE * min(reference.skill, 1 - reference.skill)),
        min(TOLERATED_STD_ERRORS * candidate.compute_paired_std_error(reference), max_tolerance),
    )
    return reference.skill - candidate.skill <= tolerance + TIE_TOLERANCE


def _is_non_inferior(candidate: Candidate, reference: Candidate) -> bool:
    margin = min(NON_INFERIORITY_MARGIN, 2 * MAX_RELATIVE_TOLERANCE * abs(reference.skill))
    return reference.skill - candidate.skill + candidate.compute_paired_std_error(reference) <= margin
