"""Shows that NUMBA_BOUNDSCHECK takes effect. `make bounds-checks` names this file; plain `pytest` does not collect it.

Each index lies past the end of a view but inside its base array, so without the checks these tests fail safely.
"""

import numpy as np
import pytest
from helpers import EngineFixture

from semdeap.engine.garbage_collection import mark_reachable
from semdeap.engine.library.sketch import _update_bounding_box
from semdeap.numerics.quickselect import select_kth_smallest
from semdeap.numerics.rng import RandomState
from semdeap.operators.selection import select_double_tournament
from semdeap.primitives.arithmetic import ADD
from semdeap.primitives.call_frame import CallFrame, call_with_frame, compile_forward_loop


@pytest.fixture
def engine_fixture():
    return EngineFixture("R1")


def test_argument_array_is_checked():
    with pytest.raises(IndexError):
        select_double_tournament(RandomState(state=1), np.zeros(9), np.zeros(9)[:0], 2, 1.4, np.empty(1, np.int32))


def test_negative_computed_index_is_checked():
    """Stock Numba would count it from the end; the unsigned index pass makes it out of range."""
    with pytest.raises(IndexError):
        select_kth_smallest(np.zeros(9)[4:5], -1)


def test_write_to_struct_array_is_checked(engine_fixture):
    store = engine_fixture.engine.store
    store.is_reachable = store.is_reachable[:1]
    with pytest.raises(IndexError):
        mark_reachable(store, engine_fixture.population)


def test_inlined_kernel_of_an_operator_is_checked(engine_fixture):
    context = engine_fixture.workspace.first
    context.argument_positions = context.argument_positions[:0]
    with pytest.raises(IndexError):
        engine_fixture.apply_operator("M")


def test_vector_load_is_checked(engine_fixture):
    sketch = engine_fixture.workspace.library.sketch
    sketch.blocks = sketch.blocks.reshape(len(sketch.blocks), -1, 32)
    with pytest.raises(IndexError):
        _update_bounding_box(sketch, 0)


def test_primitive_loop_is_checked(monkeypatch):
    """It is called through a C pointer, so its exception is unraisable. The Makefile makes those fail a test."""
    exception_types = []
    monkeypatch.setattr("sys.unraisablehook", lambda event: exception_types.append(event.exc_type))
    frame = CallFrame(rows=np.zeros((2, 8))[:1], argument_rows=np.zeros(2, np.int32), result_row=1)
    call_with_frame(compile_forward_loop(ADD.function, 2, None).address, frame)
    assert exception_types == [IndexError]
