"""The table reader behind `fit`, `predict` and parameter files."""

import csv
import datetime
import io
import shutil
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import run_cli
from table_helpers import DATA, run_predict, save_workbook

from semdeap import InputError, Model, Program
from semdeap.fitting.loading import ColumnRoles, FitInput
from semdeap.fitting.solver import FitOptions
from semdeap.params.experiment_parser import read_experiment
from semdeap.problems.table_problems import TableProblem
from semdeap.programs.encoding import Encoding
from semdeap.tables.options import TableOptions

IDENTITY = Model(Program.parse("x0"), ("x",))


def load_input(path, test=None, **options):
    return FitInput(path, ColumnRoles(["y"]), FitOptions(), test, TableOptions(**options))


def create_model(fit_input, program):
    return replace(fit_input.model_template, program=Program.parse(program))


@pytest.mark.parametrize(
    ("name", "program", "expected"),
    [
        ("quality", "add(x0, x3)", pd.read_csv(DATA / "quality_new.csv").eval("rooms + (quality == 'average')")),
        ("trees", "add(mul(3.0, x0), mul(8.0, x2))", [3, 8, 0, 8, 3]),
        ("square", "mul(x0, x0)", [1, 4, np.nan, 16]),
    ],
)
def test_predict_prints_one_line_per_row_of_fault_files(tmp_path, name, program, expected):
    model = create_model(load_input(DATA / f"{name}.csv"), program)
    path = shutil.copy(DATA / f"{name}_new.csv", tmp_path / "new.csv")
    np.testing.assert_array_equal(np.array(run_predict(model, path), float), expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1\n\n3\n\n\n", "1.0 nan 3.0"),
        ("id,x\na,1\n,\n,\n", "1.0 nan nan"),
        ("id,x\na,1\nb,2\nc,3\nd,4\nTotal,10\n", "1.0 2.0 3.0 4.0 10.0"),
        ("x,z\nm,s\n1,2\n# a, b, c\nx,z\n3,4\nTotal,6\nSource: lab\n", "nan 1.0 nan nan 3.0 nan nan"),
        ('Title\n\nid,x\n"two\nlines",1\n#b,\nc,3\n', "1.0 nan 3.0"),
    ],
)
def test_predictions_align_with_the_rows_below_the_header(write_file, text, expected):
    assert run_predict(IDENTITY, write_file(text, "t.csv")) == expected.split()


def test_predictions_align_with_the_rows_of_a_sheet(write_file):
    path = write_file(save_workbook(data=[[], ["x"], [1.125], [], [], [4]]), "t.xlsx")
    assert run_predict(IDENTITY, path) == ["1.125", "nan", "nan", "4.0"]


def test_constant_model_prints_one_line_per_row(write_file):
    assert run_predict(Model(Program.parse("2.0"), ("x",)), write_file("x,z\n1,a\n,b\n", "t.csv")) == ["2.0", "2.0"]


def test_empty_cell_and_marker_take_the_missing_category(write_file):
    model = Model(Program.parse("x0"), ("c",), encodings=(Encoding("c", "(missing)"), Encoding("c", "a")))
    assert run_predict(model, write_file("c\na\n\nNA\nA\n", "t.csv")) == ["0.0", "1.0", "1.0", "0.0"]


def test_predict_reads_dates_in_the_training_order(write_file):
    model = create_model(load_input(DATA / "short_year.csv"), "x0")
    assert run_predict(model, write_file("d\n12/01/23\n", "t.csv")) == ["11.0"]


def test_predict_takes_reader_options(write_file):
    path = write_file("x:z\nx:w\n1.200:1\n", "t.csv")
    assert run_predict(IDENTITY, path, "--separator", ":", "--decimal", ",", "--header-row", 2) == ["1200.0"]


def test_undefined_predictions_print_nan_and_warnings_become_notices(write_file, monkeypatch, capsys):
    def predict(model, X):
        warnings.warn("the formula is undefined on 2 rows", stacklevel=1)
        return np.array(["+", None, np.nan, "=a"], object)

    monkeypatch.setattr(Model, "predict", predict)
    model = replace(IDENTITY, classes=("+", "=a"))
    assert run_predict(model, write_file("x\n1\n2\n3\n4\n", "t.csv")) == ["+", "nan", "nan", "'=a"]
    assert "t.csv: the formula is undefined on 2 rows" in capsys.readouterr().err


def test_test_file_keeps_every_row():
    fit_input = load_input(DATA / "quality.csv", DATA / "quality.csv")
    assert fit_input.test.y[:, 0].tolist() == pd.read_csv(DATA / "quality.csv")["y"].tolist()


def test_test_file_labels_match_the_training_classes(write_file):
    training = write_file("x,y\n" + "1,AA\n2,Aa\n3,-\n4,+\n" * 2, "a.csv")
    fit_input = load_input(training, write_file("x,y\n1,Aa\n2,-\n3,\n4,aa\n", "b.csv"))
    assert fit_input.test.y[:, 0].tolist() == ["Aa", "-", "aa"]


def test_test_file_in_another_unit_is_rejected(write_file):
    with pytest.raises(InputError, match="column 'x' is in g, but in kg"):
        load_input(write_file("x,y\n1 kg,2\n2 kg,5\n", "a.csv"), write_file("x,y\n500 g,1\n", "b.csv"))


def test_unknown_categorical_column_is_rejected():
    with pytest.raises(InputError, match="did you mean 'rooms'"):
        load_input(DATA / "quality.csv", categorical=("room",))


def test_fit_takes_reader_options(write_file):
    rows = "".join(
        f"{name}:{code}:{y}\n" for name, code, y in [("a", 1, "1.000"), ("b", 2, "5.000"), ("c", 3, "1.000")]
    )
    path = write_file("y:z\nname:code:y\n" + rows * 4 + "Total:2:5.000\n", "t.csv")
    options = "--separator", ":", "--decimal", ",", "--header-row", 2, "--keep-rows", "--categorical", "code"
    model_path = path.with_name("m.json")
    arguments = "--target", "y", "--ignore", "name", "--noise", "absolute", "--generations", 1, "-o", model_path
    assert "all 13 rows" in run_cli("fit", path, *arguments, *options).stdout
    np.testing.assert_allclose(Model.load(model_path).predict({"code": [1, 2, 3]}), [1000, 5000, 1000])


def test_parameter_file_takes_reader_keys_for_both_files(write_file):
    write_file("y:z\ncode:x:y\n1:1.200:3\n2:7:4\n1:9:5\n", "t.csv")
    keys = "separator: ':', decimal: ',', header-row: 2, keep_rows: true, categorical: code"
    problem = read_experiment(write_file(f"problems: {{data: t.csv, test: t.csv, target: y, {keys}}}")).problems["t"]
    assert problem.X.tolist() == problem.test[0].tolist() == [[1, 0, 1200], [0, 1, 7], [1, 0, 9]]


def test_parameter_file_error_names_the_key(write_file):
    write_file("x;y\n1.200;3\n7;4\n", "t.csv")
    with pytest.raises(InputError, match=r"is ambiguous.*; the key decimal"):
        read_experiment(write_file("problems: {data: t.csv, target: y}"))


def test_parameter_file_keeps_every_row():
    path = DATA / "knee.csv"
    expected = pd.read_csv(path)
    problem, _ = TableProblem(path, ["y"], test=path).read_problem()
    assert problem.X.tolist() == problem.test[0].tolist() == expected[["age", "smoker"]].to_numpy().tolist()


WORDS = [
    *["Total", "Total knee", "sum", "average", "mean", "Max", "min", "count", "median", "All", "sd"],
    *["#2", "#ff0000", "# of", "//x", "---", "+", "-", "?", "x", "*", "y", "c0", "m", "kg", "(a)", "a/b", "%"],
    *["Na", "NA", "None", "null", "nan", "inf", "Yes", "No", "AA", "Aa", "aa", "May", "1_2", "today"],
    *["a,b", "a;b", "a|b", 'say "hi"', "two words", "two\nlines", "é", "数", "'"],
]
NUMBER_GENERATORS = [
    lambda generator, count: generator.normal(size=count) * 10.0 ** generator.integers(-30, 30),
    lambda generator, count: generator.integers(0, 4, count) + 2 * (np.arange(count) == 0),
    lambda generator, count: generator.integers(-5000, 5000, count),
    lambda generator, count: generator.integers(1000, 999_000, count) / 1000,
    lambda generator, count: np.arange(1, count + 1),
    lambda generator, count: np.append(np.arange(1, count), count * (count - 1) // 2),  # the last is the sum
]


def generate_table(generator):
    """Return a DataFrame of categories, dates and numbers in random order, whose target is `y`."""
    row_count = int(generator.integers(12, 40))
    columns = {}
    for index in range(generator.integers(0, 3)):
        words = generator.choice(WORDS, generator.integers(3, 5), replace=False)
        columns[f"c{index}"] = generator.permutation(np.resize(words, row_count)).tolist()
    if generator.random() < 0.3:
        days = generator.integers(0, 2000, row_count).tolist()
        columns["date"] = [datetime.date(2020, 1, 1) + datetime.timedelta(day) for day in days]
    for name in ["x", "y", "z"][: generator.integers(2, 4)]:
        values = NUMBER_GENERATORS[generator.integers(len(NUMBER_GENERATORS))](generator, row_count)
        columns[name] = [float(f"{value:.15g}") for value in values]  # openpyxl writes no more digits
    return pd.DataFrame(columns)[generator.permutation(list(columns))]


def save_table(frame, file_format):
    rows = [list(frame), *frame.to_numpy(object).tolist()]
    if file_format == "xlsx":
        return save_workbook(data=rows)
    text = io.StringIO()
    csv.writer(text, delimiter="," if file_format == "csv" else "\t").writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("file_format", ["csv", "tsv", "xlsx"])
def test_random_table_is_read_back_completely_and_predicted_row_by_row(write_file, file_format):
    for seed in range(40):
        generator = np.random.default_rng(seed)
        frame = generate_table(generator)
        fit_input = load_input(write_file(save_table(frame, file_format), f"t.{file_format}"))
        expected = frame.assign(date=pd.to_datetime(frame["date"])) if "date" in frame else frame
        assert fit_input.data.inputs.to_dict("list") == expected.drop(columns="y").to_dict("list"), seed
        assert fit_input.data.y[:, 0].tolist() == frame["y"].tolist(), seed

        # The model adds x to the indicator of one category, and some rows of its input are empty.
        inputs = fit_input.model_template.inputs
        x_name = next(name for name, encoding in inputs.items() if encoding.column == "x")
        category_name = next((name for name, encoding in inputs.items() if encoding.level), None)
        model = create_model(fit_input, f"add({x_name}, {category_name or '0.0'})")
        values = frame["x"].copy()
        if category_name:
            values += frame[inputs[category_name].column] == inputs[category_name].level
        is_empty = generator.random(len(frame)) < 0.1
        is_empty[-1] = False  # a sheet has no trailing empty rows
        new_rows = frame.drop(columns="y").astype(object)
        new_rows[is_empty] = None
        printed = run_predict(model, write_file(save_table(new_rows, file_format), f"new.{file_format}"))
        np.testing.assert_array_equal(np.array(printed, float), values.mask(is_empty), str(seed))
