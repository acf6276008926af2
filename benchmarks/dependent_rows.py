"""False positives and power under default settings, on tables whose rows are not independent.

python -m benchmarks.dependent_rows [--tables N] [--methods ...] [--targets ...] [--scenarios TEXT ...]
"""

import argparse
from collections.abc import Callable, Sequence

import numpy as np

import featsel_core as fs
from benchmarks.dependent_tables import FEATURES, PLANTED_FEATURE, PLANTED_SLOPE, SCENARIOS, TARGET_TYPES, Scenario

ENTRY_LEVEL = 0.05

METHODS: frozendict[str, Callable[[fs.Study], Sequence[str]]] = frozendict(
    stepwise=lambda study: fs.stepwise(study, alpha_enter=ENTRY_LEVEL, alpha_remove=ENTRY_LEVEL).selected,
    separation=lambda study: fs.separation(study).selected(),
    compare=lambda study: fs.compare(study).recommended,
)


def measure_rates(scenario: Scenario, target_type: str, methods: Sequence[str], table_count: int) -> list[str]:
    """Return "false / found / alone" for each method.

    False is the percentage of unrelated variables that stepwise selects, or of tables with no effect in which
    another method selects any of them. Found is the percentage of tables whose planted variable is selected, and alone
    that of tables in which no unrelated variable is selected with it.
    """
    rates = np.zeros((len(methods), 3))
    for seed in range(table_count):
        null_study = scenario.prepare_study(target_type, seed)
        planted_study = scenario.prepare_study(target_type, seed, PLANTED_SLOPE)
        for index, method in enumerate(methods):
            false_mask = np.isin(FEATURES, _select_variables(method, null_study))
            planted = set(FEATURES).intersection(_select_variables(method, planted_study))
            false_rate = false_mask.mean() if method == "stepwise" else false_mask.any()
            rates[index] += false_rate, PLANTED_FEATURE in planted, planted == {PLANTED_FEATURE}
    return [" / ".join(f"{100 * rate:.0f}" for rate in row) for row in rates / table_count]


def _select_variables(method: str, study: fs.Study) -> list[str]:
    """A method that refuses a table, for example because each class lies in one fold, selects nothing."""
    try:
        return list(METHODS[method](study))
    except fs.InputError:
        return []


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.dependent_rows")
    parser.add_argument("--tables", type=int, default=100, help="tables per cell (default: 100)")
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--targets", nargs="+", choices=TARGET_TYPES, default=TARGET_TYPES)
    parser.add_argument("--scenarios", nargs="+", default=[""], help="run those whose name contains any of these")
    arguments = parser.parse_args()
    print(f"Each cell: {', '.join(arguments.methods)}; % false / % found / % found alone.\n")
    print(f"| Table | {' | '.join(arguments.targets)} |\n{'| --- ' * (len(arguments.targets) + 1)}|")
    for name, scenario in SCENARIOS.items():
        if any(text in name for text in arguments.scenarios):
            cells = [measure_rates(scenario, kind, arguments.methods, arguments.tables) for kind in arguments.targets]
            print(f"| {name} | {' | '.join(map(', '.join, cells))} |", flush=True)


if __name__ == "__main__":
    main()
