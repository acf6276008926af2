"""CSV for spreadsheets: UTF-8 with a byte-order mark, and formula-like text escaped."""

import codecs
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from featsel_core.base.errors import check_type

_NUMBER_PATTERN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
# East Asian editions of Excel treat the full-width signs as their ASCII equivalents.
_FORMULA_PATTERN = r"\s*[=+\-@＝＋－＠]|[\t\r]"


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Serialise `frame` without its index. Excel needs the byte-order mark to read UTF-8."""
    check_type("frame", frame, pd.DataFrame, "a pandas DataFrame")
    columns = [_convert_column(frame.iloc[:, index]) for index in range(frame.shape[1])]
    header = _escape_formulas(pd.Series([str(name) for name in frame.columns], dtype="str")).tolist()
    buffer = io.BytesIO()
    buffer.write(codecs.BOM_UTF8)
    pyarrow.csv.write_csv(pa.table(columns, names=header), buffer)
    return buffer.getvalue()


def _convert_column(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    # A spreadsheet parses -inf as a formula.
    is_numeric = column.dtype.kind in "iub" or (column.dtype.kind == "f" and not (column == -np.inf).any())
    return pa.array(column if is_numeric else _escape_formulas(column.astype("str")), from_pandas=True)


def _escape_formulas(text: pd.Series) -> pd.Series:
    """Prefix formula-like values with an apostrophe, which makes a spreadsheet treat them as text."""
    is_formula = text.str.match(_FORMULA_PATTERN) & ~text.str.fullmatch(_NUMBER_PATTERN)
    return text.mask(is_formula, "'" + text) if is_formula.any() else text
