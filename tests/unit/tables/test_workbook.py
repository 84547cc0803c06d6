import datetime
import io
import zipfile

import pytest
from table_helpers import DATA, list_rows, load_cases, save_workbook

from semdeap import InputError
from semdeap.programs.encoding import SECONDS


def replace_xml(content, old, new):
    source = zipfile.ZipFile(io.BytesIO(content))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def test_text_with_thousands_point_is_rejected_and_decimal_resolves_it():
    with pytest.raises(InputError, match=r"line 2, column 'count': '1\.200' is ambiguous.*--decimal"):
        load_cases(DATA / "thousands_points.xlsx", "count")
    cases = load_cases(DATA / "thousands_points.xlsx", "count", decimal=",")
    assert cases.targets["count"].tolist() == [1200, 1557, 1914, 2271, 2628, 2985, 3342]
    assert cases.inputs["height"].tolist()[:2] == [1.25, 1.981]


@pytest.mark.parametrize("decimal", [None, ","])
def test_typed_numbers_ignore_the_decimal_mark_of_text(write_file, decimal):
    rows = [["x", "load", "y"], [1.125, "2,5 kg", 1], [None, "3,5 kg", 2], [1.375, "4 kg", 3], ["1,5", "1,5 kg", 4]]
    cases = load_cases(write_file(save_workbook(data=rows), "t.xlsx"), decimal=decimal)
    assert list_rows(cases) == [[1.125, 2.5, 1], [1.375, 4, 3], [1.5, 1.5, 4]]


def test_merged_value_fills_each_row(write_file):
    rows = [["Results"], ["site", "dose", "y"], ["A", 5, 1], [None, None, 2], ["B", None, 4], [None, 7, 8]]
    content = save_workbook(["A1:C1", "A3:A4", "A5:A1048576", "B3:B5"], data=rows)
    assert list_rows(load_cases(write_file(content, "t.xlsx"))) == [["A", 5, 1], ["A", 5, 2], ["B", 5, 4], ["B", 7, 8]]


@pytest.mark.parametrize(
    ("header", "merged"),
    [([["size", None, "y"], ["m", "h", None]], ["A1:B1", "C1:C2"]), ([["m", "h", "y"], ["kg", "cm", None]], ["C1:C2"])],
)
def test_names_are_found_in_two_row_header_with_merged_cells(write_file, header, merged):
    cases = load_cases(write_file(save_workbook(merged, data=[*header, [1, 2, 3], [4, 5, 7]]), "t.xlsx"))
    assert cases.inputs.to_dict("list") == {"m": [1, 4], "h": [2, 5]}


def test_durations_and_times_are_seconds(write_file):
    rows = [["t", "y"], [datetime.timedelta(hours=30), 1], [datetime.time(0, 1, 30), 2]]
    cases = load_cases(write_file(save_workbook(data=rows), "t.xlsx"))
    assert cases.inputs["t"].tolist() == [108000, 90]
    assert cases.encodings[0].unit == SECONDS


@pytest.mark.parametrize("target", ["x", "y"])
@pytest.mark.parametrize("placeholder", [b"<v />", b"<v>0</v>"])
def test_formula_without_cached_value_is_rejected(write_file, target, placeholder):
    content = replace_xml(save_workbook(data=[["x", "y"], [1, "=2*A2"], [2, "=2*A3"]]), b"<v />", placeholder)
    with pytest.raises(InputError, match="line 2, column 'y' holds a formula without a cached value"):
        load_cases(write_file(content, "t.xlsx"), target)


def test_cached_value_of_formula_is_read(write_file):
    content = replace_xml(save_workbook(data=[["x", "y"], [1, "=7*A2"], [2, 5]]), b"<v />", b"<v>7</v>")
    assert list_rows(load_cases(write_file(content, "t.xlsx"))) == [[1, 7], [2, 5]]


def test_uncomputed_total_row_is_dropped(write_file):
    rows = [["shop", "x", "y"], ["A", 1, 2], ["B", 3, 5], ["Total", "=SUM(B2:B3)", "=SUM(C2:C3)"]]
    assert load_cases(write_file(save_workbook(data=rows), "t.xlsx")).targets["y"].tolist() == [2, 5]


def test_cells_in_far_corners_do_not_enlarge_the_table():
    assert list_rows(load_cases(DATA / "corner.xlsx")) == [[x, 2 * x] for x in range(1, 9)]


def test_sparse_sheet_over_padding_limit_is_rejected(write_file):
    rows = [{index + 1: 1} for index in range(4000)]
    with pytest.raises(InputError, match="may lack at most 10,000,000 cells"):
        load_cases(write_file(save_workbook(data=rows), "t.xlsx"))


def test_header_row_counts_the_rows_of_the_sheet(write_file):
    rows = [[], ["y", "z"], [1, 2], [], ["x", "y"], [3, 4], [5, 7]]
    assert list_rows(load_cases(write_file(save_workbook(data=rows), "t.xlsx"), header_row=5)) == [[3, 4], [5, 7]]
