"""Detection of the separator, the header and non-data rows in a text file."""

import pandas as pd
import pytest

from featsel_core.base.errors import InputError
from tests.io.helpers import read_content

HEADER = "x,y,z\n"
BODY = "".join(f"{row}.5,{row * 7 % 5},{['red', 'blue'][row % 2]}\n" for row in range(1, 9))
CLEAN = HEADER + BODY


@pytest.mark.parametrize(
    "text",
    [
        "Report, May, final\n" + CLEAN,
        "Report, May, 2024, final\n" + CLEAN,
        "Exported,2024-01-01\nRows,8\n" + CLEAN,
        "# a, b, c\n# more\n" + CLEAN,
        "Size,,Look\n" + CLEAN,
        HEADER + "kg,m,\n" + BODY,
        HEADER + "-,-,\n" + BODY,
        CLEAN + "Total,12,\n",
        CLEAN + "Total,12,\nAverage,1.5,\n",
        CLEAN + "Source: a, b, c, d\n",
        CLEAN + "\nSource: a, b, c, d\nNote: made, in, May\n",
        CLEAN + ",,\nPrices include tax,,\n",
        CLEAN.replace("\n4.5", "\nx,y,z\n4.5"),
        CLEAN.replace("\n4.5", "\n# checked up to here\n4.5"),
        CLEAN.replace("\n4.5", "\n   \n4.5"),
        CLEAN.replace("\n", "\r\r\n"),
        HEADER + BODY.replace("\n", ",\n"),
        "x,y,z,\n" + BODY,
        "```csv\n" + CLEAN + "```\n",
        "A title right above\n" + CLEAN.replace(",", "   "),
        "x | y | z\n--+---+--\n" + BODY.replace(",", " | ") + "(8 rows)\n",
    ],
)
def test_non_data_rows_are_dropped_and_reported(text):
    table = read_content(text)
    pd.testing.assert_frame_equal(table.frame, read_content(CLEAN).frame)
    assert table.notes or text.startswith("x,y,z,")


@pytest.mark.parametrize(
    ("text", "names", "row_count"),
    [
        ("a,b\nx,y\n", ["a", "b"], 1),
        ("a\n1,5\n2,25\n", ["a"], 2),
        ("name;x\nSmith, J;1\nDoe, A;2\n", ["name", "x"], 2),
        ("full name,tags\nAl Bo,a;b\nCy Do,c;d\n", ["full name", "tags"], 2),
        ("country,2020,2021\nA,1.5,2\nB,3,4\n", ["country", "2020", "2021"], 2),
        ("2020,2021,2022\n5,7,3\n8,1,9\n", ["2020", "2021", "2022"], 2),
        ("2020 sales,2021 sales\n5,7\n8,1\n", ["2020 sales", "2021 sales"], 2),
        ("0,1,2\n0.5,0.1,0.3\n1.5,2.2,3.1\n", ["0", "1", "2"], 2),
        ("1,2,3\n4,5,6\n7,8,9\n", ["Column 1", "Column 2", "Column 3"], 3),
        ("1,5;2,5\n3,5;4,25\n", ["Column 1", "Column 2"], 2),
        ("p,x\ne,x\np,b\n", ["Column 1", "Column 2"], 3),
        (",x\n0,1.5\n1,2.5\n", ["Unnamed: 0", "x"], 2),
        ('"x","y"\n"r1",1,2\n"r2",3,4\n', ["Unnamed: 0", "x", "y"], 2),
        ('"x" "y"\n"1" 1.5 "a b"\n"2" 3 "c"\n', ["Unnamed: 0", "x", "y"], 2),
        ("a,a,a (2),\n1,2,3,4\n", ["a", "a (3)", "a (2)", "Unnamed: 3"], 1),
        ('a, b\n1, "x, y"\n2, "z"\n', ["a", "b"], 2),
        ("name,x,y\nAl,1,2\nBo,3,4\nCy,,\n", ["name", "x", "y"], 3),
        ("rating,x\nGood,1\nPoor,2\nGood,2\nAverage,3\n", ["rating", "x"], 4),
        ("a,b\nNA,NA\n1.5,2.5\n", ["a", "b"], 2),
    ],
)
def test_header_detection_gives_names_and_row_count(text, names, row_count):
    frame = read_content(text).frame
    assert (list(frame), len(frame)) == (names, row_count)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "1,5,2,\n" + BODY, "line 10 has 4 cells"),
        (CLEAN + BODY * 40 + "1,5,2,red\n", "line 330 has 4 cells"),
        (CLEAN + "3,red\n" + BODY, "line 10 has 2 cells"),
        (CLEAN + "9.5,", "truncated: its last line, line 10"),
        (CLEAN + '1,2,"red\n' + BODY, "quotation mark on line 10"),
        (CLEAN + '1,2,"red\n' + BODY + '1,2,"red"\n', "quotation mark on line 10"),
        (CLEAN + '1,2,"re', "quotation mark on line 10"),
        (CLEAN + "\nq,r,s\n1,2,3\n", "second table seems to start on line 11"),
        ("id,price\n1,138,600\n2,208,004\n", "rows have 3 cells, but the header has 2"),
        ("a b c\n1 2 3\n10 20\n4 5 6\n7 8 9\n", "Line 3 has 2 cells"),
        (HEADER, "no rows"),
        (HEADER + ",,\n", "no rows"),
        (" \n\n", "empty"),
    ],
)
def test_malformed_text_raises_input_error(text, message):
    with pytest.raises(InputError, match=message):
        read_content(text)


def test_short_row_keeps_its_index():
    table = read_content(CLEAN + "99.5,3\n" + BODY)
    assert table.frame["x"].tolist()[7:10] == [8.5, 99.5, 1.5]
    assert "line 10" in table.notes[0]


def test_options_override_detection_and_are_reported():
    assert dict(read_content(CLEAN).used) == {
        "encoding": "utf-8", "separator": ",", "decimal": ".", "header_row": 1, "sheet": None, "day_first": None
    }  # fmt: skip
    assert len(read_content(CLEAN, header_row=0).frame) == 9
    assert list(read_content(CLEAN, header_row=2).frame) == ["1.5", "2", "blue"]
    assert list(read_content("a:b\n1:2\n", separator=":").frame) == list(
        read_content("a\tb\n1\t2\n", separator="tab").frame
    )
    assert list(read_content("цена,b\n1,2\n".encode("cp1251"), encoding="cp1251").frame) == ["цена", "b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header_row": 99}, "no names on line 99"),
        ({"separator": "::"}, "one character"),
        ({"encoding": "klingon"}, "name of a text codec, got 'klingon'"),
        ({"encoding": "ascii"}, "Line 10 is not valid ascii"),
    ],
)
def test_invalid_option_raises_input_error(options, message):
    with pytest.raises(InputError, match=message):
        read_content(CLEAN + "1,2,grün\n", **options)


def test_backslash_escaped_quotes_are_rejected():
    rows = "".join(f'{n},"a \\"b\\", c",{2 * n}\n' for n in range(4))
    with pytest.raises(InputError, match="From line 2 on, quotation marks inside cells"):
        read_content(f"id,text,size\n{rows}")
