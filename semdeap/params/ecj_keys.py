"""ECJ's default values, and the checks that reject its unsupported keys."""

import re

from semdeap.errors import find_similar_name
from semdeap.params.ecj_database import ParameterDatabase

PIPELINE_BASE = "pop.subpop.0.species.pipe"
MULTI_BREEDING_PIPELINE = "ec.breed.MultiBreedingPipeline"

# The values in ECJ's koza.params, simple.params and ec.params.
DEFAULTS = {
    "generations": "51",
    "jobs": "1",
    "seed.0": "4357",
    "quit-on-run-complete": "true",
    "pop.subpop.0.size": "1024",
    "pop.subpop.0.duplicate-retries": "100",
    "select.tournament.size": "7",
    PIPELINE_BASE: MULTI_BREEDING_PIPELINE,
    f"{PIPELINE_BASE}.generate-max": "false",
    f"{PIPELINE_BASE}.num-sources": "2",
    f"{PIPELINE_BASE}.source.0": "ec.gp.koza.CrossoverPipeline",
    f"{PIPELINE_BASE}.source.0.prob": "0.9",
    f"{PIPELINE_BASE}.source.1": "ec.breed.ReproductionPipeline",
    f"{PIPELINE_BASE}.source.1.prob": "0.1",
    "gp.koza.xover.maxdepth": "17",
    "gp.koza.mutate.maxdepth": "17",
    "gp.koza.half.min-depth": "2",
    "gp.koza.half.max-depth": "6",
    "gp.koza.half.growp": "0.5",
    "gp.koza.grow.min-depth": "5",
    "gp.koza.grow.max-depth": "5",
    "gp.koza.ns.terminals": "0.1",
    "gp.koza.ns.nonterminals": "0.9",
    "gp.koza.ns.root": "0.0",
}

# The only supported value of some keys, by key pattern. They are ECJ's defaults for tree-based, generational GP.
_FIXED_VALUES = {
    r"state": "ec.simple.SimpleEvolutionState",
    r"init": "ec.gp.GPInitializer",
    r"finish": "ec.simple.SimpleFinisher",
    r"exch": "ec.simple.SimpleExchanger",
    r"breed": "ec.simple.SimpleBreeder",
    r"eval": "ec.simple.SimpleEvaluator",
    r"pop": "ec.Population",
    r"pop\.subpop\.0": "ec.Subpopulation",
    r"pop\.subpop\.0\.species": "ec.gp.GPSpecies",
    r"pop\.subpop\.0\.species\.ind": "ec.gp.GPIndividual",
    r"pop\.subpop\.0\.species\.fitness": "ec.gp.koza.KozaFitness",
    r"pop\.subpop\.0\.species\.ind\.tree\.0": "ec.gp.GPTree",
    r"gp\.fs\.0": "ec.gp.GPFunctionSet",
    r"pop\.subpops|pop\.subpop\.0\.species\.ind\.numtrees|gp\.(tc|fs|type\.a)\.size|eval\.num-tests": "1",
    r"gp\.type\.s\.size|pop\.default-subpop": "0",
    r".*\.toss|breed\.(sequential|reevaluate-elites\.0)|gp\.koza\.mutate\.equal": "false",
    r"eval\.problem\.use-function": "true",
    r"select\.tournament\.pick-worst|.*\.source\.\d\.pick-worst|.*\.must-clone": "false",
    r".*\.maxsize": "-1",
}

# The keys that do not affect the programs of a run, given `_FIXED_VALUES`.
IGNORED_KEY_PATTERNS = (
    r"stat(\..*)?|verbosity|flush|(no)?store|silent|job",
    r"print-.*|.*\.print-style|gp\.tree\..*",
    r"checkpoint.*|prefix",
    r"(eval|breed)threads|seed\.[1-9]\d*",
    r"(breed|eval)\.clone-.*",
    r"gp\.(type|nc)\..*|.*\.(nc|tc)",
    r"gp\.tc\.0(\.(name|fset|returns))?|gp\.fs\.0\.(name|info)",
    r"gp\.fs\.0\.func\.\d+",
    r"(gp|eval)\.problem\.stack.*|gp\.adf-stack\..*",
    r"eval\.problem\.data",
    r"eval\.merge",
)

# The default bases of components. A key here is not accessed if the pipeline lacks the component or overrides the key.
_COMPONENT_DEFAULT_PATTERN = re.compile(
    r"(gp\.koza\.(xover|mutate|grow|full|half|ns)|breed\.reproduce|select\.tournament)\."
    r"(maxdepth|tries|m(in|ax)-depth|growp|(non)?terminals|root|size|(source|ns|build)\.\d)"
)

_IGNORED_KEY_PATTERN = re.compile("|".join(IGNORED_KEY_PATTERNS))
_SOURCE_KEY_PATTERN = re.compile(rf"{re.escape(PIPELINE_BASE)}\.source\.(?P<index>\d{{1,9}})(\.prob)?")


def has_multi_breeding_pipeline(database: ParameterDatabase) -> bool:
    """Return whether the root of the breeding pipeline in `database` chooses among several sources."""
    return database.get_string(PIPELINE_BASE).lower() == MULTI_BREEDING_PIPELINE.lower()


def check_fixed_values(database: ParameterDatabase) -> None:
    """Raise `InputError` if a key in `database` differs from its only supported value. Mark those keys as accessed."""
    for key, entry in database.properties.items():
        for pattern, supported_value in _FIXED_VALUES.items():
            if re.fullmatch(pattern, key):
                database.accessed_keys.add(key)
                if entry.value.lower() not in (supported_value.lower(), ""):
                    raise database.create_error(key, f"only {supported_value} is supported")


def _has_no_effect(key: str, source_count: int) -> bool:
    """Return whether ECJ would ignore the unaccessed `key`, given a pipeline of `source_count` sources."""
    source_match = _SOURCE_KEY_PATTERN.fullmatch(key)
    if source_match:
        return int(source_match["index"]) >= source_count
    return bool(_IGNORED_KEY_PATTERN.fullmatch(key) or _COMPONENT_DEFAULT_PATTERN.fullmatch(key))


def check_unaccessed_keys(database: ParameterDatabase) -> None:
    """Raise `InputError` if `database` has a key that the translation did not access and that may affect a run."""
    source_count = database.get_int(f"{PIPELINE_BASE}.num-sources") if has_multi_breeding_pipeline(database) else 0
    for key, entry in database.properties.items():
        if entry.value and key not in database.accessed_keys and not _has_no_effect(key, source_count):
            similar_key = find_similar_name(key, database.accessed_keys)
            hint = f"; did you mean {similar_key}?" if similar_key else ""
            raise database.create_error(key, f"this setting is not supported{hint}")
