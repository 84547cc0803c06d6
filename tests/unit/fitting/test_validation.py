import pytest

from semdeap import InputError
from semdeap.fitting.validation import check_sample_weight


def test_scalar_weight_is_broadcast_to_all_rows():
    assert check_sample_weight(2, row_count=3).tolist() == [2, 2, 2]


@pytest.mark.parametrize(("weights", "message"), [([1, 2], r"expected \(3,\)"), ([0, 0, 0], "must be positive")])
def test_invalid_weights_are_rejected(weights, message):
    with pytest.raises(InputError, match=message):
        check_sample_weight(weights, row_count=3)
