"""The table that a sweep prints when it ends."""

import pytest
from helpers import run_cli

SWEEP = "problems: [R1, F09]\nsetups: X\nruns: 1\npopulation: 10\ngenerations: 1\n"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [("", ["20/200", "100/10,000"]), ("fitness: euclidean\ncases.count: 36", ["36/200", "36/10,000"])],
)
def test_summed_errors_are_shown_with_their_case_counts(write_file, tmp_path, keys, expected):
    heading, *lines = run_cli("sweep", write_file(SWEEP + keys), "-j", 1, "-o", tmp_path / "out").stdout.splitlines()
    assert "median test error  cases summed (train/test)" in heading
    assert [line.split()[-2] for line in lines] == expected


def test_mean_errors_need_no_case_counts(write_file, tmp_path):
    stdout = run_cli("sweep", write_file(SWEEP + "fitness: mae"), "-j", 1, "-o", tmp_path / "out").stdout
    assert "median test error  successes/hour" in stdout
