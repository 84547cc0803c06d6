import pytest

from semdeap.analysis.setup_names import get_family, parse_mix_label, select_representatives


@pytest.mark.parametrize(
    ("setup", "expected"),
    [("M+RDO 0.3", "M+RDO"), ("a: M+RDO 0.3 [population=50]", "a: M+RDO [population=50]"), ("RDO 1.0", "RDO 1.0")],
)
def test_family_is_the_label_without_beta(setup, expected):
    assert get_family(setup) == expected


def test_endpoints_keep_the_prefix_and_varied_parameters():
    label = parse_mix_label("a: M+RDO 0.3 [population=50]")
    assert label.endpoints == {0.0: "a: M 1.0 [population=50]", 1.0: "a: RDO 1.0 [population=50]"}


def test_representatives_prefer_the_best_of_each_family_and_keep_the_ranking():
    ranked_setups = ["M+RDO 0.5", "M+RDO 0.4", "M+RDO 0.3", "X+AGX 0.5"]
    assert select_representatives(ranked_setups, max_count=3) == ["M+RDO 0.5", "M+RDO 0.4", "X+AGX 0.5"]
