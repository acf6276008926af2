"""Which existing files `featsel report` replaces, and how."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featsel_core.base.errors import InputError
from featsel_core.cli import report


@pytest.fixture(autouse=True)
def _create_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("aby")).to_csv("t.csv", index=False)


def write_report(output="r.html", workbook=None, **options):
    report.write_report(Path("t.csv"), "y", None, Path(output), workbook and Path(workbook), **options)


def test_earlier_outputs_are_replaced_and_keep_mode_and_link():
    write_report(workbook="r.xlsx")
    Path("r.html").chmod(0o600)
    Path("link.html").symlink_to("r.html")
    inodes = [Path(name).stat().st_ino for name in ("r.html", "r.xlsx")]
    write_report("link.html", "r.xlsx")
    assert [Path(name).stat().st_ino for name in ("r.html", "r.xlsx")] != inodes
    assert (Path("r.html").stat().st_mode & 0o777, Path("link.html").is_symlink()) == (0o600, True)


def test_other_files_are_replaced_only_with_force():
    Path("r.html").write_text("<!DOCTYPE html><title>Thesis</title>")
    pd.DataFrame({"Verdict": ["guilty"]}).to_excel("own.xlsx", sheet_name="Summary")
    for arguments in (["r.html"], ["new.html", "own.xlsx"]):
        with pytest.raises(InputError, match="--force"):
            write_report(*arguments)
    assert "Thesis" in Path("r.html").read_text()
    with pytest.raises(InputError, match="is the table"):
        write_report("t.csv", force=True)
    write_report(force=True)
    assert "featsel" in Path("r.html").read_text("utf-8")


def test_failed_write_leaves_existing_file_unchanged(monkeypatch):
    def fail_sync(descriptor):
        raise OSError(28, "No space left on device")

    Path("r.html").write_text("old")
    monkeypatch.setattr(os, "fsync", fail_sync)
    with pytest.raises(InputError, match="No space left"):
        write_report(force=True)
    assert (Path("r.html").read_text(), sorted(map(str, Path().iterdir()))) == ("old", ["r.html", "t.csv"])
