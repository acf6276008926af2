"""The public data sets, which are not part of the project."""

import os
from pathlib import Path

import pandas as pd

import featsel_core as fs


def get_reference_directory() -> Path:
    if not (reference_directory := os.environ.get("FEATSEL_REFERENCE_DATA")):
        raise SystemExit("Set FEATSEL_REFERENCE_DATA to the directory of reference data.")
    return Path(reference_directory)


def load_public_table(file_name: str) -> pd.DataFrame:
    return fs.read_table(get_reference_directory() / "data" / file_name).frame
