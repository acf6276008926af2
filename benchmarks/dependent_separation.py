"""Error rates of separation and of the derived search's confirmation on grouped, duplicated and time-ordered rows.

python -m benchmarks.dependent_separation [--tables N] [KIND ...]
"""

import argparse

import numpy as np

import featsel_core as fs
from benchmarks.dependent_tables import PLANTED_FEATURE, PLANTED_SLOPE, SCENARIOS, TARGET_TYPES, Scenario

HEADINGS = "Noise selected", "Noise above chance", "Planted selected", "Noise confirmed"


def detect_effects(scenario: Scenario, seed: int, target_type: str) -> list[bool]:
    """Return one outcome for each of HEADINGS."""
    noise, planted = (scenario.prepare_study(target_type, seed, slope) for slope in (0, PLANTED_SLOPE))
    result = fs.separation(noise)
    return [
        bool(result.selected()),
        bool(result.selected(0)),
        PLANTED_FEATURE in fs.separation(planted).selected(),
        bool(fs.search_derived(noise).confirmed),
    ]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.dependent_separation")
    parser.add_argument("--tables", type=int, default=100, help="tables per scenario and target (default: 100)")
    parser.add_argument("kinds", nargs="*", default=[""], help="run only the scenarios whose name has such a word")
    arguments = parser.parse_args()
    print(f"Each cell: {' / '.join(TARGET_TYPES)}\n\n| Rows | {' | '.join(HEADINGS)} |\n" + "| --- " * 5 + "|")
    for name, scenario in SCENARIOS.items():
        if any(kind in name for kind in arguments.kinds):
            counts = [
                np.sum([detect_effects(scenario, seed, target_type) for seed in range(arguments.tables)], axis=0)
                for target_type in TARGET_TYPES
            ]
            cells = [" / ".join(map(str, column)) for column in np.transpose(counts)]
            print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
