import numpy as np

from featsel_core.study import gross_errors
from featsel_core.study.variables import Numeric


def test_block_shortcut_never_changes_detected_errors(monkeypatch):
    rng, variables = np.random.default_rng(0), []
    for index in range(400):
        values = rng.standard_t(1 + index % 5, rng.integers(30, 3000)) + rng.normal(0, 50)
        values[rng.integers(len(values), size=index % 3)] *= 10 ** rng.uniform(0, 3)
        values[rng.random(len(values)) < index % 4 / 5] = np.nan
        variables.append(Numeric.from_values("x", values))

    def find_errors():
        return [
            None if (found := gross_errors.find_gross_errors(item)) is None else found.tolist() for item in variables
        ]

    actual = find_errors()
    monkeypatch.setattr(gross_errors, "_has_no_gap", lambda *_: False)
    assert actual == find_errors()
    assert sum(found is not None for found in actual) > 50
