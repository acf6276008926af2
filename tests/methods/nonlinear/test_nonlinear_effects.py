import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import featsel_core as fs
from featsel_core.methods.nonlinear.effects import EffectCalculator
from featsel_core.methods.nonlinear.sections import build_sections
from featsel_core.methods.nonlinear.shapes import find_shapes
from featsel_core.presentation.blocks import ChartBlock, ErrorBlock, NotesBlock
from featsel_core.runtime.context import DEFAULT_CONTEXT

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.uniform(0.3, 5, (800, 3)), columns=list("abc")).assign(site=RNG.choice(list("uvw"), 800))
NOISE = RNG.normal(size=800)


def select_variables(target, **options):
    return fs.select_nonlinear(fs.prepare(FRAME.assign(y=target), "y", **options))


def test_band_of_straight_line_matches_statsmodels():
    target = FRAME["a"] + NOISE[::-1]
    result = select_variables(target)
    assert result.steps["term"].tolist() == ["a"]
    curve = EffectCalculator(result).compute_curve(0)
    fit = sm.OLS(target, sm.add_constant(FRAME["a"])).fit()
    assert curve.values[0] == pytest.approx(fit.params["const"] + fit.params["a"] * curve.grid.positions, abs=1e-5)
    expected = 1.96 * fit.bse["a"] * np.abs(curve.grid.positions - FRAME["a"].mean())
    assert curve.half_widths[0] == pytest.approx(expected, rel=1e-2)
    assert curve.bin_values[0] == pytest.approx(curve.bin_positions, abs=0.5)


def test_surface_recovers_product():
    surface = EffectCalculator(select_variables(FRAME["a"] * FRAME["b"] + NOISE / 5)).compute_surface([0, 1])
    assert np.abs(surface.values - np.outer(surface.second.positions, surface.first.positions)).mean() < 0.2


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        ((FRAME["a"] - 2) ** 2, "a square, “a × a”"),
        (5 * np.log(FRAME["a"]), "a logarithm"),
        (FRAME["a"] * FRAME["b"], "a product"),
        (3 * FRAME["a"] / FRAME["b"], "a ratio, “a ÷ b”"),
        (np.sin(3 * FRAME["a"]), None),
    ],
)
def test_shape_is_recognised_only_where_formula_fits(effect, expected):
    result = select_variables(effect + NOISE / 5)
    shapes = list(find_shapes(result, EffectCalculator(result)))
    assert [expected in shape.sentence for shape in shapes] == [True] * (expected is not None)


SIGNAL = (FRAME["a"] - 2.65) ** 2 + (FRAME["b"] - 2.65) * FRAME["site"].map({"u": 1, "v": -1, "w": 0}) + NOISE / 2


@pytest.mark.parametrize(
    ("target", "options"),
    [
        (SIGNAL, {}),
        (SIGNAL > 2, {}),
        (pd.qcut(SIGNAL, 3, labels=["low", "middle", "high"]).astype(str), {}),
        (RNG.poisson(np.exp(SIGNAL / 3)), {"target_type": "count"}),
    ],
    ids=["numeric", "two classes", "classes", "count"],
)
def test_sections_draw_effects_and_explain_missed_variable(target, options):
    result = select_variables(target, **options)
    blocks = [block for section in build_sections(result) for block in section.build_blocks(DEFAULT_CONTEXT)]
    assert sorted(result.selected) == ["a", "b", "site"]
    assert not any(isinstance(block, ErrorBlock) for block in blocks)
    assert len([block.create_figure() for block in blocks if isinstance(block, ChartBlock)]) >= 3
    notes = " ".join(sentence for block in blocks if isinstance(block, NotesBlock) for sentence in block.sentences)
    assert "acts together with" in notes
