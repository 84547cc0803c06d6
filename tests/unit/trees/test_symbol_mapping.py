import pytest
from helpers import create_toolbox
from toolbox_helpers import create_standard_problem

from semdeap import InputError


def test_ephemeral_constant_class_is_rejected_as_a_node():
    pset, inputs, target = create_standard_problem()
    with pytest.raises(InputError, match="call it"):
        create_toolbox(pset, inputs, target).semanticError([pset.mapping["digit"]])
