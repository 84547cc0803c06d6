import numpy as np
import pytest

from semdeap.search.regression.selection.constant_snapping import snap_constants
from unit.search.regression.formula_helpers import X
from unit.search.regression.scoring_helpers import create_scorer, fit_text


@pytest.mark.parametrize(("exponent", "is_snapped"), [(1.5, True), (1.42, False)])
def test_exponent_is_snapped_only_within_its_uncertainty(exponent, is_snapped):
    scorer = create_scorer(2.31 * X[:, 0] ** exponent + np.random.default_rng(2).normal(0, 0.01, len(X)))
    scored = snap_constants(fit_text(scorer, "2*a**1.3"), scorer)
    assert (1.5 in scored.formula["value"]) == is_snapped
