import pandas as pd
import pytest
from table_helpers import DATA, list_levels, load_cases

from semdeap import InputError


def write_column(write_file, cells, separator=",", targets=("1", "2", "4")):
    rows = [f'"{cell}"{separator}"{target}"' for cell, target in zip(cells, targets, strict=True)]
    return write_file("\n".join([f"a{separator}y", *rows]), "t.csv")


def test_dotted_date_does_not_suggest_decimal_comma():
    expected = pd.read_csv(DATA / "swiss.csv", sep=";")["price"].tolist()
    assert load_cases(DATA / "swiss.csv", "cost").inputs["price"].tolist() == expected


def test_k_suffix_means_thousands(capsys):
    assert load_cases(DATA / "followers.csv").inputs["followers"].tolist() == [950, 1200, 3400, 800, 15000, 620]
    assert "line 3, column 'followers': '1.2k' is read as 1200" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["$1.2M", "$950", "$3bn"], ",", [1.2e6, 950, 3e9]),
        (["1.2 km", "3km", "4 KM"], ",", [1.2, 3, 4]),
        (["300K", "310K", "273 K"], ",", [300, 310, 273]),
        (["1,23,456", "1,234", "12"], ",", [123456, 1234, 12]),
        (["1.234,5", "1.200", "12"], ";", [1234.5, 1200, 12]),
        (["1'234.5", "1.200", "12"], ";", [1234.5, 1.2, 12]),
        (["1,125", "1,375", "2"], ";", [1.125, 1.375, 2]),
        (["2", "2.5 kg", "3"], ",", [2, 2.5, 3]),
        (["1:30:00", "0:00:02.5", "1 days 00:00:01"], ",", [5400, 2.5, 86401]),
    ],
)
def test_formatted_numbers_are_read_with_notice(write_file, capsys, cells, separator, expected):
    assert load_cases(write_column(write_file, cells, separator)).inputs["a"].tolist() == expected
    assert "column 'a'" in capsys.readouterr().err


@pytest.mark.parametrize("separator", [",", "\t", "|"])
def test_three_decimals_are_plain_numbers(write_file, separator):
    cases = load_cases(write_column(write_file, ["1.125", "2", "1.375"], separator))
    assert cases.inputs["a"].tolist() == [1.125, 2, 1.375]


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["950", "1.2M", "800"], ",", "'1.2M' is not in the unit"),
        (["950", "1.2K", "15K"], ",", "'950' is not in the unit"),
        (["500", "800", "1.2 kg"], ",", "'1.2 kg' is not in the unit"),
        (["5 mW", "7 mW", "2 MW"], ",", "'2 MW' is not in the unit"),
        (["5%", "1", "7%"], ",", "'1' is not in the unit"),
        (["1.5", "2,5", "3.5"], ";", "'2,5' is not a number with a decimal point; --decimal"),
        (["5", "no", "7.5"], ",", "'no' is not a finite number; --categorical"),
        (["5", "1_2", "7"], ",", "'1_2' is not a finite number"),
        (["5", "2d3", "7"], ",", "'2d3' is not a finite number"),
        (["5", "13.03.2024", "7"], ";", "'13.03.2024' is not a finite number"),
    ],
)
def test_inconsistent_cell_is_rejected(write_file, cells, separator, message):
    with pytest.raises(InputError, match=message):
        load_cases(write_column(write_file, cells, separator))


@pytest.mark.parametrize(
    ("cell", "separator", "targets"),
    [("1.200", ";", "124"), ("1.200", "\t", "124"), ("1,200", ",", "124"), ("1.200", ",", ["1,5", "2,5", "4"])],
)
def test_ambiguous_mark_is_rejected_and_decimal_resolves_it(write_file, cell, separator, targets):
    path = write_column(write_file, ["950", cell, "12"], separator, targets)
    with pytest.raises(InputError, match=f"line 3, column 'a': '{cell}' is ambiguous.*--decimal"):
        load_cases(path)
    assert load_cases(path, decimal=",").inputs["a"].tolist() == [950, 1200 if "." in cell else 1.2, 12]


def test_stated_decimal_mark_is_enforced(write_file):
    with pytest.raises(InputError, match=r"'1\.5' is not a number with a decimal comma"):
        load_cases(write_column(write_file, ["1.5", "2", "3"]), decimal=",")


def test_codes_with_underscores_are_categories(write_file):
    assert list_levels(load_cases(write_file("a,y\n1_1,1\n1_2,2\n1_1,3\n1_2,5\n", "t.csv"))) == ["1_1", "1_2"]
