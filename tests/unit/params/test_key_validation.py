"""A key or option that would be ignored is rejected, and values keep the type that their context requires."""

import pytest
import yaml

from semdeap import InputError
from semdeap.params.experiment_parser import create_experiment, read_experiment


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("problems: [F01, {data: t.csv, target: y}]\ncases.each_run: true", "does not apply to the problem 't'"),
        ("setups: B0.90|X\nselection: lexicase", "cannot be combined with the prefix B"),
        ("setups: B0.90|X\nselection: deap.tools:selLexicase", "cannot be combined with the prefix B"),
        ("selection: deap.tools:selNSGA2", "several objectives"),
        ("selection: deap.tools:selEpsilonLexicase", "needs epsilon"),
        ("selection: lexicase\ntournament.size: 5", "does not use tournaments"),
        ("setups: SASES\nSSC.upper: 1", "SSC is not among"),
        ("setups: X\nvary: {library.fit: [true, false]}", "X does not read it"),
        ("setups: [M, {name: a, mix: {X: 1}, grow.min_depth: 2}]", "setup 'a': grow.min_depth"),
        ("constants.low: -5", "constants.ephemeral is false"),
        ("subgoal.file: s.json", "no setup has the prefix B"),
        ("population: 1.000", "ambiguous"),
        ("survival: plus\nelitism: 1", "generational survival"),
        ("problems: {data: t.csv, target: y, holdout: 0.01}", "no row"),
    ],
)
def test_ineffective_or_ambiguous_key_is_rejected(write_file, text, message):
    write_file("x,y\n1,2\n2,3\n3,5\n", "t.csv")
    with pytest.raises(InputError, match=message):
        read_experiment(write_file(text))


def test_override_may_leave_a_key_of_the_file_unused(write_file):
    path = write_file("setups: [SSC, X]\nSSC.upper: 1\ntournament.size: 5\nconstants.ephemeral: true")
    assert read_experiment(path, ["setups=X", "selection=lexicase", "problems=NPAR4"]).setups


def test_child_file_may_leave_a_key_of_its_parent_unused():
    assert create_experiment({"parent": "review", "setups": "X", "problems": "NPAR4"}).setups


@pytest.mark.parametrize("name", ["NO", "1.10", "010", "1e3", "on", "2024-01-01"])
def test_names_are_not_converted_to_yaml_scalars(write_file, name):
    write_file(f"{name},False,1.1,8,10,x\n1,0,0,0,0,0\n2,0,0,0,0,1\n4,0,0,0,0,3\n", "t.csv")
    experiment = read_experiment(write_file(f"problems: {{name: {name}, data: t.csv, target: {name}}}"))
    assert experiment.problems[name].y.tolist() == [1, 2, 4]


def test_plugin_options_are_converted_unless_quoted(write_file):
    write_file("def f(individual, **options):\n    return (individual,)\n", "optional.py")
    text = "setups: ON\noperators: {ON: {function: optional:f, a: 1e-3, b: '2', c: [010, no], d: text}}"
    options = dict(read_experiment(write_file(text)).setups[0].mix[0].plugin.options)
    assert yaml.safe_load(yaml.safe_dump(options)) == {"a": 0.001, "b": "2", "c": [10, False], "d": "text"}
