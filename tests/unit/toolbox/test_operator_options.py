import pytest
from helpers import create_arithmetic_pset, create_toolbox
from toolbox_helpers import X

from semdeap import InputError, SemanticTree


@pytest.mark.parametrize(
    ("entry", "keywords", "message"),
    [
        ("cxSASES", {"generations": 0}, "generations must be"),
        ("mutRDO", {"target": X[1:]}, "9 fitness cases"),
        ("mutRDO", {"fit": [1]}, "true or false"),
        ("mutRDO", {"max_size": "big"}, "max_size must be"),
        ("mutRDO", {"grow_min": 2}, "unknown setting"),
        ("mutM", {"target": X}, "unknown setting"),
        ("mutSSM", {"lowr": 1}, "did you mean 'lower'"),
    ],
)
def test_invalid_keyword_is_rejected(entry, keywords, message):
    pset = create_arithmetic_pset()
    toolbox = create_toolbox(pset, X, X)
    parent_count = 2 if entry.startswith("cx") else 1
    parents = [SemanticTree.from_string("x", pset) for _ in range(parent_count)]
    with pytest.raises(InputError, match=message):
        getattr(toolbox, entry)(*parents, **keywords)
