"""YAML parameter files: inheritance, syntax variants, and error messages."""

import itertools

import pytest

from semdeap import InputError
from semdeap.config.settings import SETTINGS_FIELDS
from semdeap.params.experiment_parser import read_experiment
from semdeap.problems.benchmarks import BENCHMARK_GROUPS

CHILD_TEXT = """
parent: [sub/b.yaml, review]
setups: [{name: koza, mix: {X: 0.8, m: 0.1, REP: 0.1}, tournament.size: 9, X.max_depth: 8}, KLX]
vary: {generations: [3, 1e1]}
"""
CANONICAL_TEXT = "problems: [R1]\nsetups: [M+RDO 0.3]\nruns: 10\nsuccess.threshold: 0.001\ntournament.size: 5\n"
POPULATION_VALUES = SETTINGS_FIELDS["population"].describe_valid_values()
# Nine levels of nine aliases each.
ALIAS_BOMB = "a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"{anchor}: &{anchor} [{f'*{previous}, ' * 9}]\n" for previous, anchor in itertools.pairwise("abcdefghi")
)


@pytest.fixture
def layered_experiment(write_file):
    """An experiment with a grandparent, two parents, and overrides."""
    write_file("population: 10\nseed: 5\ntournament: {size: 4}", "sub/a.yaml")
    write_file("parent: a.yaml\nruns: 7", "sub/b.yaml")
    return read_experiment(write_file(CHILD_TEXT), ["seed=6", "KLX={tries: 2}"])


def test_keys_are_inherited_depth_first(layered_experiment):
    klx = layered_experiment.setups[-1]
    assert layered_experiment.run_count == 7
    assert list(layered_experiment.problems) == BENCHMARK_GROUPS["review"]
    assert klx.settings.tournament_size == 4
    assert klx.settings.population_size == 10


def test_command_line_overrides_files(layered_experiment):
    (klx_operator,) = layered_experiment.setups[-1].mix
    assert layered_experiment.seed == 6
    assert klx_operator.configuration.options.crossovers == 2


def test_keys_of_setup_override_common_keys(layered_experiment):
    koza = layered_experiment.setups[0]
    assert koza.settings.tournament_size == 9
    assert [operator.rules.max_depth for operator in koza.mix] == [8, 17, 17]


def test_vary_crosses_values_with_every_setup(layered_experiment):
    first, _, _, last = layered_experiment.setups
    assert first.name == "koza [generations=3]"
    assert last.name == "KLX 1.0 [generations=10]"
    assert last.varied_parameters == {"generations": 10}


def get_comparable_fields(experiment):
    return list(experiment.problems), experiment.setups, experiment.run_count, experiment.seed


@pytest.mark.parametrize(
    "text",
    [
        CANONICAL_TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        CANONICAL_TEXT.encode("utf-16"),
        CANONICAL_TEXT.upper(),
        CANONICAL_TEXT.lower().replace(":", " :  ").replace("\n", "  \n\n"),
        CANONICAL_TEXT.replace("[", "").replace("]", ""),
        CANONICAL_TEXT.replace("0.001", "1e-3").replace("10", "010").replace("5", "'5'"),
        CANONICAL_TEXT.replace("tournament.size", "tournament:\n  size") + "vary:\noperators: {}\n",
    ],
)
def test_syntax_variant_gives_same_experiment(write_file, text):
    expected = get_comparable_fields(read_experiment(write_file(CANONICAL_TEXT)))
    assert get_comparable_fields(read_experiment(write_file(text))) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("popultion: 5", "did you mean 'population'"),
        ("problems: NPAR66", "did you mean 'NPAR6'"),
        ("setups: M+RDQ 0.3", "did you mean 'RDO'"),
        ("setups: M+RDO 1.3", "between 0 and 1"),
        ("setups: M+RDO 0.9..0.1", "steps of 0.1"),
        ("setups: M+RDO", "probability"),
        ("setups: X 0.5", "alone"),
        ("setups: B2|X", "weight after B"),
        ("setups: []", "empty"),
        ("problems:", "empty"),
        ("setups: {name: a, mix: {X: 0.5}}", "add up to 1"),
        ("setups: [{name: X 1.0, mix: {M: 1}}, X]", "two different setups"),
        ("setups: {name: a, mix: {X: 1}, runs: 3}", "whole experiment"),
        ("population: 0", "from 1 to"),
        ("population: 2.5", POPULATION_VALUES),
        ("population: yes", POPULATION_VALUES),
        ("population: [1]", POPULATION_VALUES),
        ("nodes.terminals: .nan", "from 0 to 1"),
        ("elitism: 500", "below population"),
        ("max_depth: 3", "above max_depth"),
        ("SSC.lower: 1\nsetups: SSC", "below upper"),
        ("vary: {population: []}", "list of values"),
        ("runs: 1\nRuns: 2", "line 2: duplicate key"),
        ("tournament.size: 1\ntournament: {size: 2}", "duplicate key 'tournament.size'"),
        ("parent: sweep.yaml", "circular"),
        ("parent: thesys", "did you mean 'thesis'"),
        ("- a", "key: value"),
        ("runs: [", "line 1"),
        (b"\xff\x00\x01", "unacceptable"),
        ("runs: !!python/object/apply:os.getpid []", "constructor"),
        ("operators: {A: nowhere:f}", "No module named 'nowhere'"),
        ("operators: {A: deap.gp:mutEphemeral}", "mode"),
        ("operators: {RDO: deap.gp:mutShrink}", "built-in"),
        ("runs: 20000000", "at most 20,000,000"),
        (f"vary: {{population: {list(range(1, 999))}, elitism: {list(range(999))}}}", "combinations"),
        ("runs: " + "[" * 5000, "nested"),
        ("runs: &a [*a]", "expands"),
        (ALIAS_BOMB, "expands"),
        ("#" * 1_000_001, "at most 1,000,000 bytes"),
    ],
    ids=lambda argument: str(argument)[:30],
)
def test_error_for_invalid_file_names_file_and_cause(write_file, text, message):
    with pytest.raises(InputError, match=r"sweep\.yaml") as error_info:
        read_experiment(write_file(text))
    assert message in " ".join(str(error_info.value).split())
