"""Print timings as Markdown tables. Without `suite`, run every suite, which takes over an hour."""

import argparse
import importlib
import warnings

from benchmarks.baselines import METHODS
from benchmarks.shapes import SHAPES

# The default parts of each suite.
SUITES = {
    "baselines": METHODS,
    "revision": ["recommendation", "derived", "sweep", "stepwise"],
    "calls": list(SHAPES),
    # The command cannot include a column that is set aside.
    "end_to_end": [shape for shape in SHAPES if shape != "levels"],
    "redraws": ["20000x20", "1000000x50", "5000x1000"],
    "cold_start": ["sample", "file"],
    "extremes": ["1000000x50", "5000x1000", "100x2000", "text", "rare"],
    "load": ["latency", "memory"],
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suite", nargs="?", choices=list(SUITES))
    parser.add_argument("parts", nargs="*", help=f"methods ({', '.join(METHODS)}) or shapes ({', '.join(SHAPES)})")
    arguments = parser.parse_args()
    # The baselines warn of singular matrices at every fit.
    warnings.showwarning = lambda *_, **__: None
    for name in [arguments.suite] if arguments.suite else SUITES:
        suite = importlib.import_module(f"benchmarks.{name}")
        print(f"\n{suite.__doc__}\n\n| {' | '.join(suite.HEADER)} |\n{'| --- ' * len(suite.HEADER)}|")
        for row in suite.generate_rows(arguments.parts or SUITES[name]):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
