"""The engines that evaluate programs on a problem's training set, on a sample of it, and on its test set."""

import numpy as np

from semdeap.config.settings import Settings
from semdeap.engine.engine import Engine
from semdeap.engine.node_store import add_function_node, add_literal_node, get_outputs
from semdeap.engine.scoring import compute_program_score
from semdeap.jit.arrays import Array
from semdeap.objectives.linear_scaling import fit_linear_scaling
from semdeap.objectives.score import Score
from semdeap.problems.problem import Problem
from semdeap.programs.program import Program
from semdeap.search.gp.population import Population
from semdeap.search.gp.primitive_set import create_engine

# The test engine evaluates one program at a time, so a small cache is sufficient.
_MAX_TEST_MEMORY_MB = 32
_TEST_MEMORY_FRACTION = 1 / 8


def _compute_score(engine: Engine, roots: Array) -> Score:
    """Return the score of the program with `roots` on the cases of `engine`."""
    return Score(*engine.call_kernel(compute_program_score, engine.workspace, roots))


class Evaluator:
    """Owns the engines for one problem.

    Args:
        problem: The fitness cases.
        settings: The primitives, the loss and the fraction of the cases to sample.
        memory_mb: The limit on cached outputs, in megabytes.
        thread_count: The number of threads for a large data set.

    Attributes:
        engine: The engine on the full training set.
        working_engine: The engine in which programs evolve. It is `engine`, unless `cases.sample` enables
            down-sampling; then it holds the current sample of the cases.
    """

    def __init__(self, problem: Problem, settings: Settings, memory_mb: float, thread_count: int) -> None:
        self.problem = problem
        self.engine = create_engine(problem, settings, memory_mb, thread_count)
        self.working_engine = self.engine.create_sample_engine(settings.case_sample_fraction)
        self._included_cases = self.engine.domain.list_included_cases()
        self._test_engine = None
        if problem.test:
            # An exported program already contains the scale and offset that were fitted on the training set.
            config = self.engine.objective_config._replace(scaling=False, weights=problem.test_weights)
            test_memory_mb = min(memory_mb * _TEST_MEMORY_FRACTION, _MAX_TEST_MEMORY_MB)
            self._test_engine = Engine(self.engine.symbol_table, *problem.test, config, test_memory_mb)
            self._test_engine.objective.tolerances[:] = self.engine.objective.tolerances

    @property
    def is_down_sampled(self) -> bool:
        """Whether programs evolve on a sample of the training cases."""
        return self.working_engine is not self.engine

    @property
    def sample_fraction(self) -> float:
        """The fraction of the training cases of nonzero weight that `working_engine` holds."""
        if not self.is_down_sampled:
            return 1.0
        return self.working_engine.domain.cases / len(self._included_cases)

    def resample_cases(self, rng: np.random.Generator) -> None:
        """Load a new random sample of the training cases into `working_engine`."""
        case_indices = rng.choice(self._included_cases, self.working_engine.domain.cases, replace=False)
        self.working_engine.load_cases(self.engine, np.sort(case_indices))

    def compute_full_error(self, roots: Array) -> float:
        """Return the error on the full training set of the program with `roots` in `working_engine`."""
        programs = self._copy_to_full_engine(roots)[np.newaxis]
        return Population.from_programs(self.engine, programs).errors.item()

    def export_and_score(self, roots: Array, error: float) -> tuple[Program, Score, Score | None]:
        """Export the program with `roots` in `working_engine`, whose training error is `error`.

        Returns:
            The program, including any linear scaling; its training score; and its test score, or None.
        """
        engine = self.engine
        roots = self._copy_to_full_engine(roots)
        if engine.objective.uses_scaling:
            scaled_roots = [
                engine.call_kernel(self._add_linear_scaling, output, root) for output, root in enumerate(roots.tolist())
            ]
            roots = np.array(scaled_roots, np.int32)
        program = engine.export_program(*roots.tolist())
        train_score = _compute_score(engine, roots)._replace(error=error)
        if self._test_engine is None:
            return program, train_score, None
        self._test_engine.clear_programs()
        return program, train_score, _compute_score(self._test_engine, self._test_engine.load_program(program))

    def _copy_to_full_engine(self, roots: Array) -> Array:
        """Return the roots in `engine` of the program that has `roots` in `working_engine`."""
        if not self.is_down_sampled:
            return roots
        self.engine.clear_programs()
        return self.engine.load_program(self.working_engine.export_program(*roots.tolist()))

    def _add_linear_scaling(self, output: int, root: int) -> int:
        """Return the root of `scale * tree + offset`, with the least-squares coefficients for the target `output`."""
        store = self.engine.store
        symbols = store.grammar.arithmetic
        scale, offset = fit_linear_scaling(self.engine.objective, get_outputs(store, root), output)
        product = add_function_node(store, symbols.mul, add_literal_node(store, scale), root)
        return add_function_node(store, symbols.add, product, add_literal_node(store, offset))
