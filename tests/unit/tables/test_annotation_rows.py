import csv
import io

import pytest
from table_helpers import DATA, load_cases, save_workbook

from semdeap import InputError


@pytest.mark.parametrize("as_workbook", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        (DATA / "hash.csv").read_text(),
        "colour,x,y\n#ff0000,1,2\n#00ff00,2,5\nblue,3,7\n#ff0000,4,8\n",
        "colour,x,y\n#ff0000,1,2\n#00ff00,2,5\n",
        "#id,x,y\n#1,1,2\n#2,2,5\n#3,4,6\n",
        "url,x,y\n//a.org,1,2\nb.org,2,5\n# 3,4,6\n",
    ],
)
def test_complete_row_with_comment_marker_is_data(write_file, text, as_workbook):
    rows = list(csv.reader(io.StringIO(text)))
    typed_rows = [rows[0], *([name, float(x), float(y)] for name, x, y in rows[1:])]
    path = write_file(save_workbook(data=typed_rows), "t.xlsx") if as_workbook else write_file(text, "t.csv")
    assert load_cases(path).targets["y"].tolist() == [row[2] for row in typed_rows[1:]]


@pytest.mark.parametrize(
    "comment", ["# restarted", "# one, two, three", "# a, b, c, d, e", "#1.5,2,3", "// 1,2,3", "#"]
)
def test_comment_in_body_is_dropped_with_notice(write_file, capsys, comment):
    cases = load_cases(write_file(f"a,b,y\n1,2,3\n{comment}\n4,5,7\n", "t.csv"))
    assert cases.targets.index.tolist() == [2, 4]
    assert "line 3 is not data, but a comment" in capsys.readouterr().err


def test_spreadsheet_error_in_first_column_is_a_missing_value(write_file, capsys):
    load_cases(write_file("a,y\n#N/A,1\n2,3\n4,5\n", "t.csv"))
    assert "1 of 3 rows lack a value" in capsys.readouterr().err


def test_first_row_with_unit_like_category_is_data(write_file):
    assert len(load_cases(write_file("sex,y\nm,a\nf,b\nm,a\nf,b\n", "t.csv")).targets) == 4


def test_category_equal_to_column_name_is_data(write_file):
    assert len(load_cases(write_file("a,y\nb,n\na,y\na,n\nb,y\n", "t.csv")).targets) == 4


def test_keep_rows_disables_note_detection(write_file):
    path = write_file("a,y\n1,2\n3,5\nmeasured twice\n", "t.csv")
    assert len(load_cases(path).targets) == 2
    with pytest.raises(InputError, match="line 4, column 'a': 'measured twice' is not a finite number"):
        load_cases(path, keep_rows=True)
