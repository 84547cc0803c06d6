import copy
import pickle
import pkgutil

import pytest

from semdeap import InputError, Primitive
from semdeap.primitives.built_in import BUILT_IN_PRIMITIVES

# Users' checkpoints refer to built-in primitives as `semdeap.primitives.<module>:<constant>`.
RELEASED_CONSTANTS = {
    "arithmetic": "ADD SUB MUL DIV AQ NEG SQUARE SQRT POW ABS MIN MAX STEP",
    "transcendental": "SIN COS TAN EXP LOG TANH ASIN ACOS ATAN ERF",
    "boolean": "AND OR NOT NAND NOR XOR XNOR IF",
}
# `pickle.dumps(Primitive(abs, 1), protocol=2)` in release c083af8.
RELEASED_USER_PICKLE = (
    b"\x80\x02csemdeap.primitives.primitive\nPrimitive\n)\x81}(X\x08\x00\x00"
    b"\x00functionc__builtin__\nabs\nX\x05\x00\x00\x00arityK\x01X\x07\x00\x00\x00inverse"
    b"NX\r\x00\x00\x00other_inverseNX\x05\x00\x00\x00slopeNX\x10\x00\x00\x00for_small_angl"
    b"esNX\x04\x00\x00\x00nameX\x03\x00\x00\x00absX\x07\x00\x00\x00summaryX\x00\x00\x00\x00q\x00X\x05\x00\x00\x00numpyh"
    b"\x00X\x05\x00\x00\x00sympyh\x00X\x08\x00\x00\x00notationNX\n\x00\x00\x00protectioncsemdeap"
    b".primitives.primitive\nProtection\n(G\xff\xf0\x00\x00\x00\x00\x00\x00G\x7f\xf0\x00\x00\x00\x00"
    b"\x00\x00h\x00Nh\x00t\x81X\x06\x00\x00\x00periodG\x00\x00\x00\x00\x00\x00\x00\x00X\x06\x00\x00\x00parityK\x00X\x06\x00\x00\x00deg"
    b"reeNX\x06\x00\x00\x00equals)X\x06\x00\x00\x00python)ub."
)


@pytest.mark.parametrize("module", RELEASED_CONSTANTS)
def test_released_pickle_names_resolve_to_built_in_primitives(module):
    for constant in RELEASED_CONSTANTS[module].split():
        primitive = pkgutil.resolve_name(f"semdeap.primitives.{module}:{constant}")
        assert primitive.name.removesuffix("_") == constant.lower()
        assert primitive is BUILT_IN_PRIMITIVES[primitive.name]


def test_released_pickle_of_user_primitive_loads():
    primitive = pickle.loads(RELEASED_USER_PICKLE)
    assert (primitive.name, primitive.arity, primitive(-2)) == ("abs", 1, 2)
    assert primitive.protection == Primitive(abs, 1).protection


def test_unpickled_built_in_primitives_keep_identity():
    assert pickle.loads(pickle.dumps(BUILT_IN_PRIMITIVES)) == BUILT_IN_PRIMITIVES


def test_deep_copy_keeps_identity():
    primitive = Primitive(lambda x: x, 1)
    assert copy.deepcopy(primitive) is primitive


@pytest.mark.parametrize(
    ("function", "arity", "message"),
    [(1, abs, "function must be callable, not 1"), (abs, -1, "arity .* not -1"), (abs, 1.0, "arity .* not 1.0")],
)
def test_invalid_argument_is_named_in_error(function, arity, message):
    with pytest.raises(InputError, match=message):
        Primitive(function, arity)
