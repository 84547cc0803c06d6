"""The parameter files in params/."""

import pytest
from helpers import ROOT

from semdeap.params.experiment_parser import read_experiment


@pytest.mark.parametrize("path", sorted((ROOT / "params").glob("*.yaml")), ids=lambda path: path.stem)
def test_example_file_states_its_run_count(path):
    experiment = read_experiment(path)
    run_count = len(experiment.problems) * len(experiment.setups) * experiment.run_count
    is_sweep = path.stem not in ("modularity", "frequency")
    assert f"{run_count:,} runs" in path.read_text() or not is_sweep


@pytest.mark.parametrize(("file_name", "setup_count"), [("desired.yaml", 106), ("combined.yaml", 267)])
def test_chapter_6_file_has_setup_count_of_thesis(file_name, setup_count):
    assert len(read_experiment(ROOT / "params" / file_name).setups) == setup_count
