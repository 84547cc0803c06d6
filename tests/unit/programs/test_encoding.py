import datetime
import json

import numpy as np
import pandas as pd
import pytest

from semdeap import InputError, Model, Program
from semdeap.fitting.columns import infer_encodings
from semdeap.programs.encoding import SECONDS, Encoding

pytestmark = pytest.mark.filterwarnings("ignore:column 'c'")


def create_model(*encodings):
    """Return a model whose value is the first input, plus 2 times the second, plus 3 times the third, and so on."""
    text = "x0"
    for index in range(1, len(encodings)):
        text = f"add({text}, mul({index + 1}.0, x{index}))"
    return Model(Program.parse(text), ("c",), encodings=encodings)


def assert_predictions(model, cells, expected):
    namespace = {}
    exec(model.to_python(), namespace)
    np.testing.assert_array_equal(model.predict({"c": cells}), expected)
    np.testing.assert_array_equal(namespace["formula"](cells), expected)


@pytest.mark.parametrize(
    ("levels", "cells", "expected"),
    [
        (["(missing)", "a"], [None, np.nan, pd.NA, "", " ", " a ", "b"], [1, 1, 1, 1, 1, 2, 0]),
        (["6", "6.5"], np.array([6.0, 6.5, 7.0]), [1, 2, 0]),
        (["6", "6.5"], [6, "6.0", "6.50", np.float32(6)], [1, 1, 2, 1]),
        (["1.1", "1.10"], ["1.10", "1.1"], [2, 1]),
        (["AA", "Aa", "aa", "BB"], ["aa", "AA", "Aa", "aA", "Bb"], [3, 1, 2, 0, 0]),
        (["Ash", "oak"], pd.Series(["ASH", "Oak", None], dtype="category"), [1, 2, 0]),
        (["EU", "NA"], pd.Series(["EU", "NA", np.nan]), [1, 2, 2]),
        (["False", "True"], [True, False], [2, 1]),
        (["caf\u00e9", "a'\n\"b"], ["cafe\u0301", "a'\n\"b"], [1, 2]),
    ],
)
def test_export_and_predict_agree_on_categories(levels, cells, expected):
    assert_predictions(create_model(*(Encoding("c", level) for level in levels)), cells, expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["01/02/24", "01/03/24"],
        ["2024-01-02", "2024-01-03T01:00+01:00"],
        [datetime.date(2024, 1, 2), pd.Timestamp("2024-01-03")],
        np.array(["2024-01-02", "2024-01-03"], "datetime64[ns]"),
        pd.Series(pd.to_datetime(["2024-01-02 09:00", "2024-01-03 09:00"])).dt.tz_localize("+09:00"),
    ],
)
def test_export_and_predict_agree_on_dates(cells):
    assert_predictions(create_model(Encoding("c", origin="2024-01-01", date_format="%m/%d/%y")), cells, [1, 2])


@pytest.mark.parametrize(
    "cells",
    [
        *(pd.Series(pd.to_timedelta([2, 90], "s")).dt.as_unit(unit) for unit in ("s", "us", "ns")),
        np.array([2000, 90000], "timedelta64[ms]"),
        [datetime.timedelta(seconds=2), datetime.time(0, 1, 30)],
        [2, 90.0],
    ],
)
def test_export_and_predict_agree_on_durations(cells):
    assert_predictions(create_model(Encoding("c", unit=SECONDS)), cells, [2, 90])


def test_dates_are_rejected_as_numbers():
    with pytest.raises(InputError, match="column 'c' must hold numbers"):
        Model(Program.parse("x0"), ("c",)).predict(pd.DataFrame({"c": pd.to_datetime(["2024-01-01"])}))


def test_dataframe_categories_are_case_sensitive_unless_they_spell_one_word():
    frame = pd.DataFrame({"gene": ["AA", "Aa", "aa"] * 2, "tree": ["ash", "Ash", "ash", "oak", "oak", "oak"]})
    assert [encoding.level for encoding in infer_encodings(frame)] == ["AA", "Aa", "aa", "ash", "oak"]


def test_dropped_dataframe_column_warns():
    with pytest.warns(UserWarning, match="column 'name' is left out"):
        assert infer_encodings(pd.DataFrame({"name": list("abcd"), "x": range(4)})) == (Encoding("x"),)


def test_released_model_file_matches_categories_in_any_case(write_file):
    encodings = [{"column": "c", "level": level, "origin": None} for level in ("AA", "bb")]
    content = {"format": 2, "program": "add(x0, mul(2.0, x1))", "columns": ["c"], "target": "y", "boolean": False}
    model = Model.load(write_file(json.dumps(content | {"encodings": encodings}), "m.json"))
    assert_predictions(model, ["AA", "Aa", "aa", "BB", "c"], [1, 1, 1, 2, 0])


def test_date_format_and_unit_round_trip_through_model_file(tmp_path):
    encodings = (Encoding("d", origin="2024-01-01", date_format="%m/%d/%y"), Encoding("t", unit=SECONDS))
    Model(Program.parse("add(x0, x1)"), ("d", "t"), encodings=encodings).save(tmp_path / "m.json")
    assert Model.load(tmp_path / "m.json").encodings == encodings
