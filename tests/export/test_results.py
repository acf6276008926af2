"""`fs.plot` and `repr` of every public result."""

import io

import plotly.graph_objects as go
import pytest

import featsel_core as fs

RESULTS = {
    "study": lambda analysis: analysis.study,
    "path": fs.Analysis.path,
    "held out": fs.Analysis.held_out,
    "sweep": fs.Analysis.sweep,
    "separation": fs.Analysis.separation,
    "search": fs.Analysis.derived,
    "pair": lambda analysis: fs.derive_pair(analysis.study, *analysis.study.features[:2]),
    "verdict": fs.Analysis.verdict,
    "stability": lambda analysis: analysis.verdict().resamples,
    "chance": lambda analysis: analysis.verdict().chance,
}


@pytest.mark.parametrize("kind", RESULTS)
def test_result_has_figure_and_readable_repr(special_analysis, kind):
    result = RESULTS[kind](special_analysis)
    figure = fs.plot(result)
    assert isinstance(figure, go.Figure)
    assert figure.data
    printed = repr(result)
    assert printed.startswith("Study of" if kind == "study" else result.summary)
    assert not any(fragment in printed for fragment in ("array(", " object at ", "np.float"))


def test_plot_supports_residual_and_class_checks(special_analysis):
    logistic = fs.stepwise(fs.prepare(fs.load_sample("election"), "vote"))
    assert fs.plot(special_analysis.checks()).layout.yaxis.title.text == "Residual"
    assert fs.plot(fs.check_model(logistic)).layout.yaxis.title.text == "True positive rate"


def test_plot_rejects_unknown_type(special_analysis):
    with pytest.raises(fs.InputError, match="no chart for a DataFrame"):
        fs.plot(special_analysis.path().steps)


def test_table_and_checks_have_readable_repr(special_analysis):
    assert repr(fs.read_table(io.BytesIO(b"a,b\n1,2\n3,4\n"))).startswith("A table of 2 rows and 2 columns.")
    for checks in (
        special_analysis.checks(),
        fs.check_model(fs.stepwise(fs.prepare(fs.load_sample("election"), "vote"))),
    ):
        assert repr(checks).startswith(checks.notes[0])
