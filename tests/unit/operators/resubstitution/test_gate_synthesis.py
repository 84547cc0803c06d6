import numpy as np
import pytest
from deap import gp

from semdeap.engine.engine import Engine
from semdeap.engine.node_store import NOTHING
from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.operators.resubstitution.gate_synthesis import FUNCTION_COUNT, GateSynthesisTable, build_function
from semdeap.primitives.built_in import BOOLEAN_PRIMITIVES

INPUT_ROWS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], float)  # row a + 2·b
INPUT_NODES = (1, 2)


def create_gate_engine(gates):
    pset = gp.PrimitiveSet("MAIN", 2)
    for name in gates:
        pset.addPrimitive(BOOLEAN_PRIMITIVES[name], BOOLEAN_PRIMITIVES[name].arity, name=name)
    return Engine(SymbolTable(pset, bool, len(INPUT_ROWS)), INPUT_ROWS, np.zeros(len(INPUT_ROWS)))


@pytest.mark.parametrize("gates", [["nand"], ["and_", "or_", "not_"], ["if_", "not_"]])
def test_complete_gate_set_builds_every_function(gates):
    engine = create_gate_engine(gates)
    table = GateSynthesisTable.from_engine(engine)
    for function in range(FUNCTION_COUNT):
        outputs = engine.get_semantics(build_function(engine.store, table, function, *INPUT_NODES))
        assert outputs.tolist() == [function >> row & 1 for row in range(len(INPUT_ROWS))]


def test_monotone_gate_set_cannot_build_xor():
    engine = create_gate_engine(["and_", "or_"])
    assert build_function(engine.store, GateSynthesisTable.from_engine(engine), 0b0110, *INPUT_NODES) == NOTHING
