import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stbench.reports.text import csv_text, markdown_text


def read_back(rows):
    return list(csv.reader(io.StringIO(csv_text(rows), newline="")))


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(1)", "\tx", "\rx", " =1", "-1\n+A1"])
def test_formulas_become_text(cell):
    assert read_back([[cell]]) == [["'" + cell]]


def test_labels_and_numbers_are_unchanged():
    assert csv_text([["01", "NA", "a=b", "-1", "-1e-05", -0.5, 1, 1.0, "é (1), x"]]) == (
        '01,NA,a=b,-1,-1e-05,-0.5,1,1.0,"é (1), x"\n'
    )


@given(st.lists(st.text("a\r\n\",=' é"), min_size=1))
def test_any_text_stays_in_its_cell(cells):
    (row,) = read_back([cells])
    assert all(read in (cell, "'" + cell) for read, cell in zip(row, cells, strict=True))


def test_markdown_marks_nothing_up():
    assert markdown_text("a_b _c_ |<i>[1] [x](y)\n") == r"a_b \_c\_ \|\<i\>[1] [x\](y)\\n"
