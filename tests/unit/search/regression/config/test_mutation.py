import dataclasses

import pytest

from semdeap.search.regression.config.mutation import MutationWeights


def test_mutation_with_weight_zero_has_no_probability():
    cdf = MutationWeights(1, 0, 1, 2, 0).compute_cdf()
    assert dataclasses.astuple(cdf) == (0.25, 0.25, 0.5, 1.0, 1.0)


@pytest.mark.parametrize("weights", [(0, 0, 0, 0, 0), (-1, 1, 1, 1, 1)])
def test_invalid_mutation_weights_raise_value_error(weights):
    with pytest.raises(ValueError, match="nonnegative with a positive sum"):
        MutationWeights(*weights)
