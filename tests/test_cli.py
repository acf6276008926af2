import io
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.cli import dashboard, main
from tests.support import ROOT


@pytest.fixture(autouse=True)
def _create_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["area", "age", "noise"])
    frame.assign(price=frame["area"] - frame["age"] + 0.1 * frame["noise"] ** 2).to_csv("t.csv", index=False)
    settings = fs.Settings(prepare={"target": "price", "exclude": ["age", "gone"]}, stepwise={"criterion": "bic"})
    Path("s.json").write_text(fs.settings_json(settings))


def run_command(*arguments):
    try:
        return main(arguments)
    except SystemExit as system_exit:
        return system_exit.code


def test_report_writes_files_and_prints_nothing(capsys):
    assert run_command("report", "t.csv", "--target", "price", "-o", "r.html", "--workbook", "r.xlsx") == 0
    assert capsys.readouterr() == ("", "")
    assert fs.compare(fs.prepare(fs.read_table("t.csv").frame, "price")).summary in Path("r.html").read_text("utf-8")
    assert pd.read_excel("r.xlsx", "Steps", engine="openpyxl")["Variable"].isin(["area", "age"]).sum() == 2


@pytest.mark.parametrize(("extra_arguments", "target"), [([], "price"), (["--target", "area"], "area")])
def test_report_applies_settings_and_lists_inapplicable_ones(capsys, extra_arguments, target):
    assert run_command("report", "t.csv", "--settings", "s.json", "-o", "r.html", *extra_arguments) == 0
    assert "“gone”" in capsys.readouterr().err
    report = Path("r.html").read_text("utf-8")
    assert all(text in report for text in (f"matter for “{target}”", "by BIC", "“age” is set aside", "“gone”"))


def test_report_shows_and_erases_progress_on_terminal(monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
    monkeypatch.setattr(sys, "stderr", terminal)
    assert run_command("report", "t.csv", "--target", "price", "-o", "r.html") == 0
    *lines, last = filter(None, terminal.getvalue().split("\r"))
    percentages = [int(line.partition("%")[0]) for line in lines]
    assert percentages == sorted(percentages)
    assert percentages[-1] > 90
    assert last.isspace()
    assert "\n" not in terminal.getvalue()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report t.csv --target prcie -o r.html", "Did you mean “price”"),
        ("report t.csv --target a\nb\x1b[2J -o r.html", "There is no column"),
        ("report t.csv -o r.html", "--target"),
        ("report t.csv --target price", "-o/--output"),
        ("report t.csv --target price -o r.html --bad\noption", "unrecognized"),
        ("report none.csv --target price -o r.html", "cannot be opened"),
        ("report t.csv --settings none.json -o r.html", "cannot be opened"),
        ("report t.csv --settings t.csv -o r.html", "not valid JSON"),
        ("report t.csv --target price -o none/r.html", "does not exist"),
        ("report t.csv --target price -o .", "is a directory"),
        (f"report t.csv --target price -o {'r' * 300}", "cannot be written"),
        ("report t.csv --target price -o ./t.csv", "is the table"),
        ("report t.csv --target price -o soft.html", "is the table"),
        ("report t.csv --target price -o hard.html", "is the table"),
        ("report soft.html --target price -o t.csv", "is the table"),
        ("report t.csv --settings s.json -o s.json", "is the settings file"),
        ("report t.csv --target price -o r.html --workbook t.csv", "is the table"),
        ("report t.csv --target price -o r.html --workbook r.html", "is the report"),
        ("t.csv --target prcie", "Did you mean “price”"),
        ("none.csv", "cannot be opened"),
        ("--target price", "needs a file"),
        ("t.csv --group-by age", "--group-by needs a target"),
        ("t.csv --target price --group-by agee", "Did you mean “age”"),
        ("t.csv --target price --exposure age", "only to a count target"),
        ("t.csv --target price --target-type ordinal", "invalid choice"),
        ("--public-url example.org", "http or https URL"),
        ("--port 70000", "--port must be from 1 to 65535"),
        ("--port many", "invalid int"),
    ],
    ids=lambda text: ascii(text[:50]),
)
def test_invalid_arguments_print_one_line_before_analysis_and_change_no_file(capsys, monkeypatch, arguments, message):
    Path("soft.html").symlink_to("t.csv")
    os.link("t.csv", "hard.html")
    monkeypatch.setattr(fs.Analysis, "run", lambda *_: pytest.fail("The methods were run."))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run_command(*arguments.split(" ")) in (1, 2)
    out, error = capsys.readouterr()
    assert message in error
    assert (out, error[-1], error[:-1].isprintable()) == ("", "\n", True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_dashboard_reports_port_in_use(capsys):
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        assert run_command("--port", str(occupied_socket.getsockname()[1])) == 1
    assert "Choose another --port" in capsys.readouterr().err


def test_dashboard_opens_file_and_binds_to_loopback(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr(dashboard.runpy, "run_module", lambda *_, **__: None)
    assert run_command("t.csv", "--target", "price") == 0
    assert dict(os.environ) == {"FEATSEL_FILE": str(Path("t.csv").resolve()), "FEATSEL_TARGET": "price"}
    assert sys.argv[2:4] == [str(ROOT / "app.py"), "--server.address=127.0.0.1"]
    assert not any("allowedHosts" in argument for argument in sys.argv)


@pytest.mark.parametrize("arguments", ["--help", "--version", "report --help"])
def test_help_and_version_import_no_heavy_library(arguments):
    code = "from featsel_core.cli import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", code, *arguments.split()]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "featsel" in process.stdout
    assert not any(name in process.stderr for name in ("numpy", "pandas", "streamlit", "pydantic"))
