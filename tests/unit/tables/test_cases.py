import pandas as pd
import pytest
from table_helpers import DATA, list_levels, load_cases

from semdeap import InputError


def write_columns(write_file, **columns):
    return write_file(pd.DataFrame(columns).to_csv(index=False), "t.csv")


@pytest.mark.parametrize(
    ("name", "levels"),
    [("genotype.csv", ["AA", "Aa", "BB", "aa"]), ("telco.csv", ["No", "No internet service", "Yes"])],
)
def test_codes_and_yes_no_variants_are_distinct_categories(name, levels):
    assert list_levels(load_cases(DATA / name)) == levels


@pytest.mark.parametrize(
    "words",
    [
        ["Na", "K", "Li"],
        ["+", "-", "?"],
        ["NA", "EU", "null"],
        ["Yes", "No", "None"],
        ["Yes", "No", "-"],
        ["CO", "Co"],
        ["mPa", "MPa"],
        ["AABBCC", "AaBbCc", "aabbcc"],
        ["none", "missing"],
        ["x", "-"],
    ],
)
def test_words_that_resemble_markers_or_spellings_are_distinct_categories(write_file, words):
    cases = load_cases(write_columns(write_file, c=words * 4, y=range(4 * len(words))))
    assert cases.inputs["c"].tolist() == words * 4


def test_spellings_of_one_word_are_merged_with_notice(write_file, capsys):
    path = write_columns(write_file, c=["ash", "Ash", "ash", "oak", "OAK", "oak", "", ""], y=range(8))
    assert list_levels(load_cases(path)) == ["(missing)", "ash", "oak"]
    assert "'Ash' is read as 'ash'; --categorical" in capsys.readouterr().err
    assert list_levels(load_cases(path, categorical=("C",))) == ["(missing)", "Ash", "OAK", "ash", "oak"]


def test_categorical_option_resolves_numbers_beside_text(write_file):
    path = write_columns(write_file, rooms=["1", "2", "3", "4+"], y=range(4))
    with pytest.raises(InputError, match=r"line 5, column 'rooms': '4\+' is not a finite number; --categorical"):
        load_cases(path)
    assert list_levels(load_cases(path, categorical=("rooms",))) == ["1", "2", "3", "4+"]


def test_plus_and_minus_are_labels():
    expected = pd.read_csv(DATA / "plusminus.csv")["y"].tolist()
    assert load_cases(DATA / "plusminus.csv").targets["y"].tolist() == expected


@pytest.mark.parametrize("labels", [["Na", "K", "Ca"], ["-", "+", "++"], ["AA", "Aa", "aa"], ["null", "alternative"]])
def test_labels_that_resemble_missing_values_are_kept(write_file, labels):
    path = write_columns(write_file, x=range(len(labels)), y=labels)
    assert load_cases(path).targets["y"].tolist() == labels


def test_missing_label_drops_its_row_with_notice(write_file, capsys):
    assert load_cases(write_columns(write_file, x=range(3), y=["cat", "NA", "dog"])).targets.index.tolist() == [2, 4]
    assert "line 3, column 'y': 'NA'" in capsys.readouterr().err


def test_na_among_two_letter_labels_is_rejected_and_categorical_resolves_it(write_file):
    path = write_columns(write_file, x=range(3), y=["EU", "NA", "AS"])
    with pytest.raises(InputError, match=r"line 3, column 'y': 'NA' is ambiguous.*--categorical"):
        load_cases(path)
    assert load_cases(path, categorical=("y",)).targets["y"].tolist() == ["EU", "NA", "AS"]


def test_two_digit_years_are_dates():
    expected = pd.to_datetime(pd.read_csv(DATA / "short_year.csv")["d"], format="%m/%d/%y")
    assert load_cases(DATA / "short_year.csv").inputs["d"].tolist() == expected.tolist()


def test_ambiguous_dates_are_rejected_with_the_cell(write_file):
    with pytest.raises(InputError, match=r"line 3, column 'd': '02/01/2024' is ambiguous.*--ignore"):
        load_cases(write_columns(write_file, d=["01/01/2024", "02/01/2024"], x=[1, 2], y=[3, 5]))


@pytest.mark.parametrize(
    ("name", "values"),
    [("rownames", [1, 2, 3, 4]), ("index", [0, 1, 2, 3]), ("index", [5, 0, 2, 3]), ("Unnamed: 0", [7, 90, 3, 41])],
)
def test_row_numbers_are_dropped_with_notice(write_file, capsys, name, values):
    assert list(load_cases(write_columns(write_file, **{name: values}, x=[4, 7, 8, 9], y=[2, 4, 9, 9])).inputs) == ["x"]
    assert f"column '{name}' is left out, since it only numbers the rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "values"),
    [("day", [1, 2, 3]), ("n", [1, 2, 3]), ("index", [1.33, 1.5, 2.4]), ("index", [100, 104, 111]), ("row", [1, 1, 2])],
)
def test_quantities_that_resemble_row_numbers_are_kept(write_file, name, values):
    assert list(load_cases(write_columns(write_file, **{name: values}, x=[4, 7, 8], y=[2, 4, 9])).inputs) == [name, "x"]
