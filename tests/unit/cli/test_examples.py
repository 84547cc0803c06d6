import shutil
from argparse import Namespace

import pytest
from helpers import ROOT

from semdeap.cli import examples


def test_command_copies_every_parameter_file_and_example(tmp_path):
    examples.run_examples_command(Namespace(directory=tmp_path))
    for name in ("examples", "params"):
        expected = {path.name for path in (ROOT / name).iterdir() if path.is_file()}
        assert {path.name for path in (tmp_path / name).iterdir()} == expected


def test_incomplete_installation_fails_and_writes_nothing(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "semdeap/bundled/examples")
    monkeypatch.setattr(examples, "_PACKAGE_DIRECTORY", tmp_path / "semdeap")
    with pytest.raises(FileNotFoundError, match="incomplete"):
        examples.run_examples_command(Namespace(directory=tmp_path / "output"))
    assert not (tmp_path / "output").exists()
