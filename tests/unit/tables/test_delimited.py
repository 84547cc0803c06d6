import pytest
from table_helpers import DATA, list_rows, load_cases

from semdeap import InputError


def test_blank_lines_of_wide_table_do_not_count_toward_cell_limit():
    cases = load_cases(DATA / "wide_blank.csv.gz")
    assert cases.inputs.to_numpy().tolist() == [[1] * 9999, [2] * 9999]


def test_many_short_rows_of_wide_table_are_rejected(write_file):
    header = ",".join([*(f"c{index}" for index in range(9999)), "y"])
    with pytest.raises(InputError, match="may lack at most 10,000,000 cells"):
        load_cases(write_file(header + "\n1" * 100_000, "t.csv"))


def test_cell_limit_is_checked(write_file, monkeypatch):
    monkeypatch.setattr("semdeap.tables.grid.MAX_CELLS", 5)
    with pytest.raises(InputError, match="at most 5 cells"):
        load_cases(write_file("a,y\n1,2\n3,4\n", "t.csv"))


def test_line_numbers_count_line_breaks_in_cells(write_file):
    cases = load_cases(write_file('"note\n(free)",a,y\n"one\n# two",1,2\nthree,3,5\n', "t.csv"))
    assert cases.targets.index.tolist() == [3, 5]


@pytest.mark.parametrize("names", [['"big', "b", "c"], ['"big', "b", '"small'], ['"', '"', "c"]])
def test_stray_quote_is_rejected_with_its_line_number(write_file, names):
    text = "name,a,y\nz,0,1\nz,7,3\n" + "".join(f"{name},{index},{index}\n" for index, name in enumerate(names))
    with pytest.raises(InputError, match="line 4 opens a quotation"):
        load_cases(write_file(text, "t.csv"))


@pytest.mark.parametrize(
    "preamble", ["y\n", "Target,y\nRows,2\n\n", "sep=,\n", '# he said, "go\n', "# x,y\n", "Group,\n", "Run,1\nSeed,2\n"]
)
def test_lines_above_the_header_are_skipped_with_notice(write_file, capsys, preamble):
    cases = load_cases(write_file(preamble + "x,y\n1,2\n3,5\n", "t.csv"))
    assert (list(cases.inputs), list_rows(cases)) == (["x"], [[1, 2], [3, 5]])
    assert "skipped, above the header" in capsys.readouterr().err


def test_separator_option_takes_any_character(write_file):
    assert list_rows(load_cases(write_file("a:y\n1,5:2\n3:5\n", "t.csv"), separator=":")) == [[1.5, 2], [3, 5]]


def test_header_row_option_allows_numbers_as_names(write_file):
    path = write_file("Title\n2019,2020\n1,2\n3,5\n", "t.csv")
    with pytest.raises(InputError, match="--header-row"):
        load_cases(path, "2020")
    assert list_rows(load_cases(path, "2020", header_row=2)) == [[1, 2], [3, 5]]


@pytest.mark.parametrize("header_row", [2, 9])
def test_empty_header_row_is_rejected(write_file, header_row):
    with pytest.raises(InputError, match=f"line {header_row}, the header, is empty"):
        load_cases(write_file("a,y\n\n1,2\n3,5\n", "t.csv"), header_row=header_row)


def test_category_equal_to_target_name_is_not_detected_as_header(write_file):
    with pytest.raises(InputError, match="unknown column 'ash'"):
        load_cases(write_file("tree,y\nash,2\noak,3\nash,2.5\noak,4\n", "t.csv"), "ash")


@pytest.mark.parametrize("separator", [",", " _"])
def test_very_long_line_is_rejected(write_file, separator):
    with pytest.raises(InputError, match="at most 10,000 columns"):
        load_cases(write_file("x,y" + separator * 1_000_000 + "\n1,2\n", "t.csv"))


def test_empty_line_limit_is_checked(write_file, monkeypatch):
    monkeypatch.setattr("semdeap.tables.delimited.MAX_EMPTY_LINES", 2)
    with pytest.raises(InputError, match="at most 2 more empty lines"):
        load_cases(write_file("a,y\n1,2\n\n\n\n\n3,4\n", "t.csv"))


@pytest.mark.parametrize("text", [",c,y\n0,u,y\n1,v,n\n2,u,n\n3,v,y\n", "c,y\ny,NA\ny,1\nn,2\ny,3\nn,5\n"])
def test_first_row_with_the_target_name_as_a_value_is_data(write_file, text):
    cases = load_cases(write_file(text, "t.csv"))
    assert (list(cases.inputs), len(cases.inputs)) == (["c"], 4)
