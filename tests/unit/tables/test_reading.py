import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from table_helpers import list_rows, load_cases, save_workbook

from semdeap import InputError
from semdeap.tables.cases import select_cases
from semdeap.tables.reading import read_table

PLAIN_CSV = "a,b (m),y\n1.5,1200,3\n-0.25,30,4.125\n2,5,1e-3\n"
SEMICOLON_CSV = PLAIN_CSV.replace(",", ";")


@pytest.mark.parametrize(
    "text",
    [
        PLAIN_CSV,
        PLAIN_CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN_CSV.replace("\n", "\r"),
        PLAIN_CSV.replace(",", "\t"),
        PLAIN_CSV.replace(",", " , ").upper(),
        SEMICOLON_CSV.replace(".", ","),
        SEMICOLON_CSV.replace(".", ",").replace("1200", "1.200"),
        PLAIN_CSV.replace("1200", '"1,200"'),
        PLAIN_CSV.replace("-0", "−0"),
        PLAIN_CSV.replace("-0.25", "0.25-").replace("1.5", "１．５"),
        "Results of 2024, second series\n\n" + PLAIN_CSV.replace("\n", "\n\n"),
        "Results;;\n;;\n" + SEMICOLON_CSV + ";;\n",
        PLAIN_CSV.replace("\n", ",\n"),
        "".join(f"{first},{line}\n" for first, line in zip(["", 0, 1, 2], PLAIN_CSV.splitlines(), strict=True)),
        "".join(
            f"{first},{line}\n" for first, line in zip(["name", "x", "y", "z"], PLAIN_CSV.splitlines(), strict=True)
        ),
        PLAIN_CSV + "7,NA,1\n8,1,\n",
        PLAIN_CSV.replace("\n", "\nNA,NA,NA\n", 1),
        PLAIN_CSV.replace("\n", "\nm,kg,s\n", 1),
        PLAIN_CSV.replace("\n", "\n[-],,(m/s)\n", 1),
        PLAIN_CSV + "Total,1235,7.126\n",
        PLAIN_CSV + "\nSource: our own laboratory\n",
        PLAIN_CSV.replace("\n2,", "\na,b (m),y\n2,"),
        "# made by a logger, at 5, or 6\n" + PLAIN_CSV.replace("\n2,", "\n# 1,2,3\n2,"),
        "# " + PLAIN_CSV,
        PLAIN_CSV.replace("b (m)", '"b (m)"').replace(",", "   "),
        "".join(
            f"| {line.replace(',', ' | ')} |\n"
            for line in PLAIN_CSV.replace("\n", "\n---,---,---\n", 1).split("\n")[:-1]
        ),
        PLAIN_CSV.replace(",", "\t").encode("utf-16"),
        ("Größe\n" + PLAIN_CSV).encode("cp1252"),
        'a,b (m),y\n150%,"$1,200",3 s\n-25%,$30.00,4.125 s\n200%,$5,1D-3 s\n',
        "a;b (m);y\n1,50 €;1 200;3\n(0,25 €);30;4,125\n2 €;5;0,001\n",
    ],
)
@pytest.mark.parametrize("expected_names", [[], ["Y"]])
def test_common_file_layouts_give_the_same_cases(write_file, text, expected_names):
    cases = select_cases(read_table(write_file(text, "t.csv"), expected_names), ["Y"])
    assert [name.lower() for name in cases.inputs] == ["a", "b (m)"]
    assert list_rows(cases) == [[1.5, 1200, 3], [-0.25, 30, 4.125], [2, 5, 0.001]]


def test_gzip_file_is_decompressed(write_file):
    path = write_file(gzip.compress(PLAIN_CSV.encode()), "t.csv.gz")
    assert read_table(path).get_numbers("a").tolist() == [1.5, -0.25, 2]


def test_uncompressed_file_with_gz_suffix_is_rejected(write_file):
    with pytest.raises(InputError, match="gzip"):
        read_table(write_file(PLAIN_CSV, "t.csv.gz"))


def test_comma_in_a_single_column_is_a_decimal_mark(write_file):
    assert read_table(write_file("x\n1,5\n2,25\n", "t.csv")).get_numbers("x").tolist() == [1.5, 2.25]


def test_truth_words_are_parsed_as_bits(write_file):
    assert list_rows(load_cases(write_file("p,q\nTRUE,false\nFalse,1\n", "t.csv"), "p")) == [[0, 1], [1, 0]]


@pytest.mark.parametrize("title", ["", "Sales, by year\n"])
def test_columns_may_be_named_by_numbers(write_file, title):
    cases = load_cases(write_file(title + "2019,2020,2021,y\n1,2,3,4\n5,6,7,9\n", "t.csv"), "y")
    assert (list(cases.inputs), cases.targets["y"].tolist()) == (["2019", "2020", "2021"], [4, 9])


def test_dropped_rows_and_columns_are_reported(write_file, capsys):
    load_cases(write_file("a,kind,y\n1,x,2\n,x,3\n2,x,4\n", "t.csv"), "y")
    notices = capsys.readouterr().err
    assert "column 'kind' is left out" in notices
    assert "1 of 3 rows" in notices
    assert "line 3, column 'a'" in notices


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,y\n", "no rows"),
        ("1,2\n3,4\n", "header"),
        ("a,a,y\n1,2,3\n", "two columns are named 'a'"),
        ("a,why\n1,2\n2,3\n", "did you mean 'why'"),
        ("a,y\n1,2\n2,2\n", "constant"),
        ("Title\n\na,y\n1,2\n\n2x,3\n3,4\n", "line 6, column 'a': '2x'"),
        ("a,y\n1,2\ninf,3\n3,4\n", "line 3, column 'a'"),
        ("a,y\n1,2\n2,3\n3,4,5,6\n", "line 4 has 4 cells"),
        ('a,y\n"1,234",2\n"5,678",3\n', "ambiguous"),
        ("a,y\n5 kg,2\n300 g,3\n7 kg,4\n", "line 3, column 'a': '300 g' is not in the unit"),
        ("a,y\n5%,2\n30,3\n7%,4\n", "line 3, column 'a': '30' is not in the unit"),
        ("a b y\n1 2 3\n4 5\n6 7 8\n", "line 3 has too few cells"),
        ("a,b,y\n0,X,0\n0,1,1\n1,1,1\n", "lines 2 and 3"),
        (b"PK\x03\x04 and nothing more", "not an .xlsx workbook"),
        (b"\xd0\xcf\x11\xe0\0\0", "neither text nor"),
    ],
)
def test_invalid_table_is_rejected_with_its_location(write_file, text, message):
    with pytest.raises(InputError, match=message):
        load_cases(write_file(text, "t.csv"), "y")


SHEET_ROWS = [["Results"], [], [None, "x", "y"], [None, 1.234, 2], [None, 2.345, 5]]


def test_sheet_is_selected_by_its_columns(write_file):
    path = write_file(save_workbook(notes=[["read", "me"], [1, 2]], data=SHEET_ROWS), "t.xlsx")
    assert list_rows(load_cases(path)) == [[1.234, 2], [2.345, 5]]


def test_several_matching_sheets_are_rejected(write_file):
    with pytest.raises(InputError, match="the sheets a, b all have"):
        read_table(write_file(save_workbook(a=SHEET_ROWS, b=SHEET_ROWS), "t.xlsx"), ["y"])


LINEAR_ROWS = [[x, 2 * x + 1] for x in range(1, 7)]
MONTHLY_CSV = "month,x,y\n" + "".join(f"M{x},{x},{y}\n" for x, y in LINEAR_ROWS)


@pytest.mark.parametrize(
    "text",
    [
        MONTHLY_CSV + "Total,21,48\n",
        MONTHLY_CSV + "Total,,47\n",
        MONTHLY_CSV + ",21,48\n",
        MONTHLY_CSV + "Yhteensä,21,48\n",
        MONTHLY_CSV + "Sum,21,48\nMean,3.5,8\nStd,1.87,3.74\n",
        MONTHLY_CSV.replace("M4", "Q1 total,6,15\nM4") + "Q2 total,15,33\nGrand Total,21,48\n",
        MONTHLY_CSV.replace("M1", "All,21,48\nM1"),
    ],
)
def test_summaries_are_dropped_and_reported(write_file, capsys, text):
    assert list_rows(load_cases(write_file(text, "t.csv"), "y")) == LINEAR_ROWS
    assert "summary of other rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    ["who,x,y\nAnn,1,5\nTotal,7,2\nBob,2,9\nMax,3,1\n", "x,y\n1,2\n2,4\n3,6\n", "x,y\n-2,-4\n-1,-2\n1,2\n2,4\n0,0\n"],
)
def test_data_that_only_resembles_a_summary_is_kept(write_file, text):
    assert len(load_cases(write_file(text, "t.csv"), "y").targets) == text.count("\n") - 1


@pytest.mark.parametrize("mark", "-Xx*")
def test_dont_care_marks_are_expanded(write_file, mark):
    text = "s,a,b,y\n0,0,-,0\n0,1,-,1\n1,-,0,0\n1,-,1,1\n0,0,0,0\n1,1,1,-\n".replace("-", mark)
    rows = list_rows(load_cases(write_file(text, "t.csv"), "y"))
    assert len(rows) == 8
    assert all(y == (b if s else a) for s, a, b, y in rows)


def test_column_that_is_almost_empty_is_dropped(write_file, capsys):
    text = "x,y,note\n" + "".join(f"{x},{x * x},{x if x < 6 else ''}\n" for x in range(100))
    cases = load_cases(write_file(text, "t.csv"), "y")
    assert list(cases.inputs) == ["x"]
    assert len(cases.targets) == 100
    assert "94 of 100 rows lack it" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["", ",0"])
def test_comma_in_title_is_not_the_separator_of_aligned_columns_with_decimal_commas(write_file, suffix):
    rows = "".join(f"{x},5  {2 * x}{suffix}\n" for x in range(8))
    cases = load_cases(write_file("Results of the winter, as measured\nx  y\n" + rows, "t.csv"), "y")
    assert list_rows(cases) == [[x + 0.5, 2 * x] for x in range(8)]


NUMBER_FORMATS = {
    "plain": lambda value: f"{value:.2f}",
    "thousands": lambda value: f"{value:,.2f}",
    "dollars": lambda value: f"{'-' if value < 0 else ''}${abs(value):,.2f}",
    "accounting": lambda value: f"({-value:.2f})" if value < 0 else f"{value:.2f}",
    "percent": lambda value: f"{100 * value:.0f}%",
    "scientific": lambda value: f"{value:.9E}",
    "units": lambda value: f"{value:.2f} kg",
}


@settings(max_examples=100)
@given(
    st.integers(0, 10**6),
    st.lists(st.sampled_from(list(NUMBER_FORMATS)), min_size=2, max_size=4),
    st.sampled_from([",", ";", "\t", "|", "  "]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sets(st.sampled_from(["title", "comment", "units", "blank", "total", "comma", "hint"])),
)
def test_random_formatting_does_not_change_the_values(
    tmp_path_factory, seed, styles, separator, encoding, newline, features
):
    generator = np.random.default_rng(seed)
    values = (generator.normal(size=(8, len(styles))) * 10.0 ** generator.integers(0, 5, len(styles))).round(2)

    def join_cells(cells):
        return separator.join(f'"{cell}"' if separator[0] in cell else cell for cell in cells)

    def format_row(row, label=None):
        cells = [NUMBER_FORMATS[style](value) for style, value in zip(styles, row, strict=True)]
        cells[0] = label or cells[0]
        return join_cells(
            [cell.translate(str.maketrans(".,", ",.")) for cell in cells] if "comma" in features else cells
        )

    names = [*["Größe", "b", "c"][: len(styles) - 1], "y"]
    optional_lines = [  # each with the feature that enables it, or None if it is always present
        ("title", "Results of the 2 long winters of 1990, as they were measured"),
        ("comment", "# from the logger"),
        (None, join_cells(names)),
        ("units", join_cells(["kg", "m", "s", "m/s"][: len(styles)])),
        ("blank", ""),
        *((None, format_row(row)) for row in values),
        ("total", format_row(values.sum(axis=0), label="Total")),
    ]
    lines = [line for feature, line in optional_lines if feature is None or feature in features]
    path = tmp_path_factory.mktemp("saved") / "t.csv"
    path.write_bytes(newline.join(lines).encode(encoding))
    cases = select_cases(read_table(path, ["y"] if "hint" in features else []), ["y"])
    assert (list(cases.inputs), list_rows(cases)) == (names[:-1], values.tolist())
