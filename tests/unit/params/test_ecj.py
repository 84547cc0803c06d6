"""The translation of ECJ parameter files."""

import re

import pytest

from semdeap import InputError
from semdeap.params.ecj import translate_ecj_file
from semdeap.params.ecj_keys import IGNORED_KEY_PATTERNS
from semdeap.params.experiment_parser import read_experiment

PIPELINE = "pop.subpop.0.species.pipe"


def format_function_set(package, *class_names):
    lines = [f"gp.fs.0.func.{index} = ec.app.{package}.func.{name}" for index, name in enumerate(class_names)]
    return "\n".join([f"gp.fs.0.size = {len(class_names)}", *lines, ""])


REGRESSION = "eval.problem = ec.app.regression.Sextic\n" + format_function_set(
    "regression", "X", "Add", "Mul", "RegERC"
)
ODD_PARITY = (
    "eval.problem = ec.app.parity.Parity\neval.problem.bits = 3\neval.problem.even = false\n"
    + format_function_set("parity", "And", "Nand", "D0", "D1", "D2")
    + "gp.fs.0.func.5 = ec.app.parity.func.D3"
)
MULTIPLEXER = "eval.problem = ec.app.multiplexer.Multiplexer\neval.problem.bits = 1\n" + format_function_set(
    "multiplexer", "If", "A0", "D0", "D1"
)


def test_defaults_of_ecj_are_built_in(write_file):
    path = write_file("parent.0 = @ec.gp.koza.GPKozaDefaults koza.params\n" + REGRESSION, "a.params")
    (setup,) = read_experiment(path).setups
    crossover, _ = setup.mix
    assert setup.name == "X+REP 0.1"
    assert crossover.rules.max_depth == 17
    assert setup.settings.population_size == 1024
    assert setup.settings.generations == 51
    assert setup.settings.tournament_size == 7
    assert setup.settings.init_retries == 100


def test_regression_problem_has_its_function_set_and_resamples_cases(write_file):
    (setup,) = read_experiment(write_file(REGRESSION, "a.params")).setups
    assert setup.settings.real_primitives == ("add", "mul")
    assert setup.settings.use_ephemeral_constants is True
    assert setup.settings.resample_each_run is True


def test_lookup_follows_order_and_syntax_of_ecj(write_file):
    write_file("generations = 3\njobs = 3\nbreed.elite.0 = 9", "sub/deep.params")
    write_file("parent.0 = deep.params\njobs : 2", "sub/first.params")
    write_file("generations = 4\nseed.0 4\n" + REGRESSION, "second.params")
    text = "! comment\r\nparent.0 = sub/first.params\r\nparent.1 = \\\r\n  second.params\r\n"
    text += "parent.3 = absent\r\nBreed.Elite.0 =\r\n"
    keys = translate_ecj_file(write_file(text.encode("utf-8-sig"), "a.params"), ["pop.subpop.0.size=50"])
    expected = {"generations": 3, "runs": 2, "seed": 4, "elitism": 0, "population": 50}
    assert {key: keys[key] for key in expected} == expected


def test_base_of_source_overrides_default_base(write_file):
    text = f"""{REGRESSION}
{PIPELINE}.num-sources = 3
{PIPELINE}.source.0.prob = 2
{PIPELINE}.source.0.maxdepth = 9
{PIPELINE}.source.1.prob = 1
{PIPELINE}.source.2 = ec.gp.koza.MutationPipeline
{PIPELINE}.source.2.prob = 1
{PIPELINE}.source.2.ns.0.terminals = 0.05
gp.koza.mutate.maxdepth = 11
gp.koza.xover.tries = 4
gp.koza.grow.min-depth = 2
"""
    (setup,) = read_experiment(write_file(text, "a.params")).setups
    crossover, _, mutation = setup.mix
    assert [operator.probability for operator in setup.mix] == [0.5, 0.25, 0.25]
    assert crossover.rules.max_depth == 9
    assert crossover.configuration.options.tries == 4
    assert mutation.rules.max_depth == 11
    assert mutation.rules.grow_min == 2
    assert mutation.rules.any_node_probability == 0.05


def test_full_builder_sets_initialization(write_file):
    builder = "gp.tc.0.init = ec.gp.koza.FullBuilder\ngp.koza.full.min-depth = 3\ngp.koza.full.max-depth = 4"
    (setup,) = read_experiment(write_file(REGRESSION + builder, "a.params")).setups
    assert setup.settings.init_min_depth == 3
    assert setup.settings.init_max_depth == 4
    assert setup.settings.init_grow_probability == 0


@pytest.mark.parametrize(
    ("text", "problem", "primitives"),
    [(ODD_PARITY, "boolean/NODD3", ("and_", "nand")), (MULTIPLEXER, "boolean/IMUX3", ("if_",))],
    ids=["parity", "multiplexer"],
)
def test_boolean_problem_maps_to_benchmark(write_file, text, problem, primitives):
    experiment = read_experiment(write_file(text, "a.params"))
    assert list(experiment.problems) == [problem]
    assert experiment.setups[0].settings.boolean_primitives == primitives


def test_parity_is_even_by_default(write_file):
    text = "eval.problem = ec.app.parity.Parity\neval.problem.bits = 2\n"
    text += format_function_set("parity", "And", "D0", "D1")
    assert translate_ecj_file(write_file(text, "a.params"))["problems"] == "boolean/NPAR2"


def test_explicit_default_value_is_accepted(write_file):
    path = write_file(REGRESSION, "a.params")
    assert translate_ecj_file(path, ["eval.problem.use-function=true"]) == translate_ecj_file(path)


@pytest.mark.parametrize(
    "line",
    [
        "pop.subpops = 2",
        "state = ec.steadystate.SteadyStateEvolutionState",
        "pop.subpop.0.species = ec.gp.ge.GESpecies",
        "pop.subpop.0.species.ind.numtrees = 3",
        "gp.fs.0.func.1 = ec.gp.ADF",
        "eval.problem = ec.app.ant.Ant",
        f"{PIPELINE}.source.0 = my.Pipeline",
        "gp.koza.xover.source.0 = ec.select.FitProportionateSelection",
        "gp.tc.0.init = ec.gp.build.PTC2",
        "gp.koza.xover.toss = true",
        "evaluations = 1000",
        "eval.problem.use-function = false",
        "gp.koza.mutate.equal = true",
        "generatons = 5",
        "generations = 5 # inline",
        "parent.0 = absent.params",
    ],
)
def test_error_for_unsupported_setting_quotes_it(write_file, line):
    with pytest.raises(InputError, match=re.escape(line)):
        read_experiment(write_file(REGRESSION + line, "a.params"))


@pytest.mark.parametrize(("value", "expected_fraction"), [("true", 0.1), ("", 0.1), ("false", 0.1 / 1.9)])
def test_generate_max_sets_fraction_of_reproduced_children(write_file, value, expected_fraction):
    (setup,) = read_experiment(write_file(f"{REGRESSION}{PIPELINE}.generate-max = {value}", "a.params")).setups
    crossed_count, reproduced_count = (operator.probability * operator.parent_count for operator in setup.mix)
    assert reproduced_count / (crossed_count + reproduced_count) == pytest.approx(expected_fraction)


# The ignored keys, by what ECJ uses them for. None affects the programs of a run or their errors.
IGNORED_ASSIGNMENTS = {
    "output": [
        "stat.file=$o",
        "stat.num-children=1",
        "verbosity=0",
        "flush=true",
        "store=true",
        "nostore=false",
        "silent=true",
        "print-accessed-params=true",
        "gp.tree.print-style=c",
        "job=0",
    ],
    "checkpoints": ["checkpoint=true", "checkpoint-modulo=5", "checkpoint-prefix=ec", "prefix=ec"],
    "threads, with their generators and clones": [
        "evalthreads=4",
        "breedthreads=4",
        "seed.1=9",
        "eval.clone-problem=true",
        "breed.clone-pipeline-and-population=true",
    ],
    "names of the single type, and arities that the classes determine": [
        "gp.type.a.0.name=nil",
        "gp.nc.size=7",
        "gp.tc.0.name=tc0",
        "gp.tc.0.fset=f0",
        "gp.fs.0.name=f0",
        "gp.fs.0.func.1.nc=nc2",
    ],
    "ADFs, of which there are none": ["gp.problem.stack=ec.gp.ADFStack", "gp.adf-stack.context=ec.gp.ADFContext"],
    "the container of a node's value": ["eval.problem.data=ec.app.regression.RegressionData"],
    "merging several tests, of which there is one": ["eval.merge=median"],
    "indices beyond a list's size": ["gp.fs.0.func.9=my.Func", f"{PIPELINE}.source.5=my.Pipeline"],
    "components that the pipeline lacks": ["gp.koza.mutate.maxdepth=5", "gp.koza.full.min-depth=3"],
}
ALL_IGNORED_ASSIGNMENTS = [assignment for group in IGNORED_ASSIGNMENTS.values() for assignment in group]


def test_ignored_keys_do_not_change_translation(write_file):
    path = write_file(REGRESSION, "a.params")
    assert translate_ecj_file(path, ALL_IGNORED_ASSIGNMENTS) == translate_ecj_file(path)


@pytest.mark.parametrize("pattern", IGNORED_KEY_PATTERNS)
def test_every_ignored_pattern_has_classified_example(pattern):
    assert any(re.fullmatch(pattern, assignment.partition("=")[0]) for assignment in ALL_IGNORED_ASSIGNMENTS)
