import numpy as np
import pytest

from semdeap.programs.dates import DateError, parse_dates


@pytest.mark.parametrize(
    "texts",
    [
        ["2024-05-02", "2024-06-13"],
        ["02/05/2024", "13/06/2024"],
        ["5/2/24", "6/13/24"],
        ["02/05/24", "13/06/24"],
        ["02.05.24", "13.06.24"],
        ["02-May-24", "13-Jun-24"],
        ["2 May 2024", "13 Jun 2024"],
        ["5/2/24 00:00", "6/13/24 00:00"],
        ["2024-05-02T02:00+02:00", "2024-06-13T00:00Z"],
    ],
)
def test_date_formats_are_inferred(texts):
    np.testing.assert_array_equal(parse_dates(texts).values, np.array(["2024-05-02", "2024-06-13"], "datetime64[us]"))


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (["01/02/24", "03/04/24"], "the day or the month"),
        (["24/03/13", "24/03/28"], "the year may be first or last"),
        (["13/03/55", "14/03/95"], "century"),
        (["2024-01-05", "2024-01-06", "today"], "is not a date"),
    ],
)
def test_ambiguous_dates_are_rejected(texts, reason):
    with pytest.raises(DateError, match=reason):
        parse_dates(texts)


@pytest.mark.parametrize("texts", [["1.2.10", "1.3.11"], ["2010-11", "2011-12", "2012-13"], ["May", "June"]])
def test_codes_are_not_dates(texts):
    assert parse_dates(texts) is None


def test_known_format_determines_the_field_order():
    assert parse_dates(["01/02/24"], "%m/%d/%y").values[0] == np.datetime64("2024-01-02")
