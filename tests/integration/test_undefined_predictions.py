from helpers import run_cli

from semdeap import Model, Program


def test_predict_command_prints_nan_and_a_notice_for_an_undefined_row(tmp_path, write_file):
    Model(Program.parse("log(x0)"), ("x",)).save(tmp_path / "model.json")
    process = run_cli("predict", tmp_path / "model.json", write_file("x\n-2\n1\n", "new.csv"))
    assert process.stdout.split() == ["y", "nan", "0.0"]
    assert "undefined on 1 row" in process.stderr
