"""Programs and models whose outputs share subexpressions."""

import numpy as np

from semdeap import Model, Program

PROGRAM = Program.parse("t0 = add(x0, x1)\nmul(t0, t0), t0, sin(add(x0, x1))")


def test_parse_merges_equal_subexpressions_across_outputs():
    assert PROGRAM.size == 5
    assert PROGRAM.text().splitlines()[-1] == "mul(t0, t0), t0, sin(t0)"


def test_text_round_trips():
    assert Program.parse(PROGRAM.text()) == PROGRAM


def test_split_outputs_join_to_original_program():
    assert Program.joined(PROGRAM.split()) == PROGRAM


def test_saved_model_predicts_and_exports_every_output(tmp_path):
    Model(PROGRAM, ("a", "b"), ("square", "sum", "sine")).save(tmp_path / "model.json")
    model = Model.load(tmp_path / "model.json")
    namespace = {}
    exec(model.to_python(), namespace)
    expected = [[9, 3, np.sin(3)]]
    assert model.predict([[1, 2]]).tolist() == expected
    assert namespace["formula"]([1], [2]).tolist() == expected
    assert list(map(str, model.to_sympy())) == ["(a + b)**2", "a + b", "sin(a + b)"]
