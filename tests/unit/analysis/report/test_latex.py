import re

import pandas as pd
import pytest

from semdeap.analysis.report.latex import format_latex_table
from semdeap.analysis.report.text_table import TableCell, TextTable

ROWS = [[f"problem {row}", *(TableCell(f"{row}.{column}e-05") for column in range(20))] for row in range(100)]


@pytest.fixture(scope="module")
def large_table_source():
    frame = pd.DataFrame(ROWS, columns=["problem", *(f"setup {index}" for index in range(20))])
    return format_latex_table(TextTable.from_frame(frame))


def test_split_table_has_every_cell_once(large_table_source):
    expected = sorted(cell.text for row in ROWS for cell in row[1:])
    assert sorted(re.findall(r"\d+\.\d+e-05", large_table_source)) == expected


def test_large_table_is_split_into_page_sized_parts(large_table_source):
    assert max(line.count("&") for line in large_table_source.splitlines()) <= 7
    assert large_table_source.count(r"\noindent") == 12
