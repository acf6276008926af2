import ast
import io
import tokenize

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import featsel_core as fs
from tests.export.special_characters import NAMES, TARGET, create_special_frame


def run_script(script):
    exec(compile(script, "analysis.py", "exec"), namespace := {})
    return namespace


def test_script_reproduces_results_and_quotes_names(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name = 'it\'s "odd".csv'
    create_special_frame().set_axis([*(f"x{index}" for index in range(9)), "+kind", TARGET], axis=1).to_csv(
        name, sep="|", index=False
    )
    frame = fs.read_table(name, separator="|").frame
    settings = fs.Settings(
        read={"separator": "|"},
        stepwise={"direction": "backward", "criterion": "bic"},
        sweep={"ks": range(2, 6), "degree": 1},
        separation={"quantile": 0.7, "threshold": 0.2},
        compare={"own": ["x1", "x2 × x3", *NAMES], "hand_on": "own"},
    )
    study = fs.prepare(
        frame,
        TARGET,
        exclude=["x0"],
        missing={"x4": "zero"},
        missing_codes={"x5": [-1, 0]},
        filters=[{"column": "+kind", "values": sorted(set(frame["+kind"]))[1:]}, {"column": "x6", "low": -2}],
        derived=[("x2", "*", "x3", True)],
        seed=4,
    )
    analysis = fs.Analysis(study, settings, name=name)
    script = fs.script_text(analysis)
    namespace = run_script(script)

    assert namespace["study"].settings == study.settings
    assert namespace["settings"].compare.own[2:] == tuple(NAMES)
    assert_frame_equal(namespace["path"].coefficients, analysis.path().coefficients)
    assert_frame_equal(namespace["sweep"].scores, analysis.sweep().scores)
    assert_frame_equal(namespace["apart"].table, analysis.separation().table)
    assert_frame_equal(namespace["found"].candidates, analysis.derived().candidates)
    assert_frame_equal(namespace["verdict"].scores, analysis.verdict().scores)
    assert list(namespace["reduced"]) == [TARGET, "x1", "x2 × x3"]
    assert analysis.verdict().summary in capsys.readouterr().out

    assert "odd" not in ast.get_docstring(ast.parse(script))
    assert not [
        token for token in tokenize.generate_tokens(io.StringIO(script).readline) if token.type == tokenize.COMMENT
    ]
    assert "ks=range(2, 6), degree=1)" in script
    assert "alpha" not in script


def test_script_skips_failed_method(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"kind": ["p", "q", "r"] * 10, "y": np.arange(30) % 3 + np.arange(30) / 100}).to_csv(
        "t.csv", index=False
    )
    analysis = fs.Analysis(
        fs.prepare(fs.read_table("t.csv").frame, "y"), fs.Settings(sweep={"ks": [5, 6]}), name="t.csv"
    )
    script = fs.script_text(analysis)
    assert "# fs.search_derived cannot run" in script
    namespace = run_script(script)
    assert namespace["kept"] == ["kind"]
    assert namespace["sweep"].ks == analysis.sweep().ks == [1]


def test_script_requires_sample_or_file_name():
    analysis = fs.Analysis(
        fs.prepare(fs.load_sample("generated"), "y", exclude=[f"noise_{index}" for index in range(2, 11)])
    )
    assert run_script(fs.script_text(analysis, sample="generated"))["kept"] == analysis.kept()
    with pytest.raises(fs.InputError, match="where the table is"):
        fs.script_text(analysis)
