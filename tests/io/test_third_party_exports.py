"""Files exported by other programs."""

import numpy as np
import pytest

from tests.io.helpers import read_column, read_content

ROWS = "".join(f"k{row},{row}.5,{row * row}\n" for row in range(1, 13))
HEADER = "name,a,b\n"
CLEAN = read_content(HEADER + ROWS).frame


@pytest.mark.parametrize(
    "labels",
    [
        'Your name,"From 1 to 10, how old?",Rate us\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}",QID3\n',
        "CDID,ABMI,D7G7\nUnit,m,%\nRelease date,01-01-2024,01-01-2024\n",
        "----,-,-\n",
    ],
)
def test_label_rows_below_header_are_dropped(labels):
    table = read_content(HEADER + labels + ROWS)
    assert table.frame.equals(CLEAN)
    assert len(table.notes) == labels.count("\n")


def test_censored_first_row_is_kept():
    assert len(read_content(HEADER + "k0,<0.5,<1\n" + ROWS).frame) == 13


@pytest.mark.parametrize(
    "footer", [",84,650\n", "Toplam,84,650\n", ",,650\n", "Mean,7,54.2\nSD,3.6,48.1\nMax,12.5,144\n"]
)
def test_sum_and_summary_rows_are_dropped(footer):
    table = read_content(HEADER + ROWS + footer)
    assert table.frame.to_numpy().tolist() == CLEAN.to_numpy().tolist()
    assert "14" in table.notes[-1]


@pytest.mark.parametrize("footer", ["SD,3.6,48\n", "Min,1,2\nMax,3,4\n", "k13,84,651\n", ",83,651\n"])
def test_rows_resembling_summary_are_kept(footer):
    assert len(read_content(HEADER + ROWS + footer).frame) == 12 + footer.count("\n")


@pytest.mark.parametrize("marker", [".a", ".z", ":", "(X)", "*****", "########", "#ZAHL!"])
def test_nonstandard_markers_keep_column_numeric(marker):
    assert read_column(["1.5", marker, marker, "2.5", marker])[0] == [1.5, None, None, 2.5, None]


@pytest.mark.parametrize("cells", [[" $ 12.50 ", " $ -   ", " $ (3.00)"], ["12,50 €", "-   €", "-3,00 €"]])
def test_accounting_dash_is_zero(cells):
    assert read_column(cells)[0] == [12.5, 0, -3]


def test_mysql_zero_dates_and_gmt_offsets_are_parsed():
    assert read_column(["2024-01-05", "0000-00-00", "0000-00-00", "2024-01-20"])[0][1:3] == [None, None]
    assert str(read_column(["2024/01/05 3:04:05 PM GMT+1"] * 2)[0][0]) == "2024-01-05 15:04:05"


@pytest.mark.parametrize("header", ["# a b c", "#a b c", "# measured on Monday in the lab\n# a b c"])
def test_commented_header_aligns_with_columns(header):
    frame = read_content(header + "\n" + "".join(f"{row} {row}.5 {row * row}\n" for row in range(6))).frame
    assert frame.iloc[3].to_dict() == {"a": 3, "b": 3.5, "c": 9}


@pytest.mark.parametrize("index", [False, True])
def test_pandas_integer_column_names_are_header(index):
    saved = CLEAN.assign(name=np.arange(12) % 2).set_axis(range(3), axis=1)
    frame = read_content(saved.to_csv(index=index)).frame
    assert frame[["0", "1", "2"]].to_numpy().tolist() == saved.to_numpy().tolist()


def test_single_column_with_separator_candidate_is_reported():
    assert "“~”" in read_content((HEADER + ROWS).replace(",", "~")).notes[0]
