"""The generational loop of genetic programming (thesis Algorithm 2.5)."""

import itertools
import math

import numpy as np

from semdeap.config.setup import Setup
from semdeap.jit.arrays import Array
from semdeap.jit.clock import get_cpu_time
from semdeap.plugins import Plugin
from semdeap.search.gp.breeding import Breeder
from semdeap.search.gp.evaluator import Evaluator
from semdeap.search.gp.history import HistoryRecorder
from semdeap.search.gp.initialization import generate_population, generate_population_with_plugin, get_depth_limit
from semdeap.search.gp.migration import get_island_slices, migrate_ring
from semdeap.search.gp.minimization import minimize_circuit
from semdeap.search.gp.population import Offspring, Population
from semdeap.search.gp.survival import SURVIVAL_RULES
from semdeap.search.interface import Budget, Result

_COUNT_DECIMALS = 6  # a fractional evaluation count is rounded to these first, so that `ceil` ignores rounding error


class Evolution:
    """The state of one run, from initialization to the result.

    Args:
        setup: The operator mix and the settings.
        evaluator: The engines of the problem. The working engine must be empty and seeded.
        budget: The termination criteria.
        seed: The seed for drawing samples of the fitness cases.
        subgoal: The semantics that selection rewards if `subgoal.weight` is not 0.
    """

    def __init__(self, setup: Setup, evaluator: Evaluator, budget: Budget, seed: int, subgoal: Array | None) -> None:
        settings = setup.settings
        self._setup = setup
        self._settings = settings
        self._evaluator = evaluator
        self._engine = evaluator.working_engine
        self._budget = budget
        self._has_plugins = bool(setup.list_plugins())
        self._elite_count = settings.elite_count if settings.survival == "generational" else 0  # per island
        self._breeders = [Breeder(self._engine, setup, subgoal) for _ in range(settings.island_count)]
        self._start_time = get_cpu_time()
        self._recorder = HistoryRecorder(setup, evaluator, self._breeders, self._start_time)
        self._sampling_rng = np.random.default_rng(seed) if evaluator.is_down_sampled else None

        # The best-of-run program is the first one to reach the lowest error.
        self._best_roots = np.empty(0, np.int32)
        self._best_error = math.inf
        self._success_generation: int | None = None
        self._evaluated_count = 0  # programs evaluated as members of a population
        self._charged_evaluations = 0  # with an evaluation limit, the total up to the last generation within it

    def run(self) -> Result:
        """Evolve the population until a termination criterion holds, and return the best-of-run program."""
        offspring, initial_tree_count = self._generate_initial_programs()
        self._resample_cases()
        population = children = self._evaluate_programs(*offspring)
        for generation in itertools.count():
            if not self._charge_evaluations(generation):
                break
            self._record_generation(population, children, generation)
            if self._should_terminate(generation):
                break
            population = self._collect_garbage(population)
            population, children = self._evolve_generation(population, generation + 1)
        evaluation_count = self._charged_evaluations or self._count_evaluations(generation)
        unshrunk_size = self._minimize_best_program()
        program, train_score, test_score = self._evaluator.export_and_score(self._best_roots, self._best_error)
        cpu_seconds = get_cpu_time() - self._start_time
        return Result(
            best=program,
            size=program.size,
            train=train_score,
            test=test_score,
            history=self._recorder.build_history(),
            success_generation=self._success_generation,
            initial_trees=initial_tree_count,
            cpu_seconds=cpu_seconds,
            evaluations=evaluation_count,
            unshrunk_size=unshrunk_size,
        )

    def _generate_initial_programs(self) -> tuple[Offspring, int]:
        """Return the programs of generation 0, and the number of trees that were generated for it."""
        method = self._settings.initialization
        if isinstance(method, Plugin):
            return generate_population_with_plugin(self._breeders[0].adapter, method, self._settings)
        return generate_population(self._engine, self._setup)

    def _evaluate_programs(self, programs: Array, attributes: Array | None = None) -> Population:
        """Evaluate `programs` on the current fitness cases, and count the evaluations."""
        self._evaluated_count += len(programs)
        return Population.from_programs(self._engine, programs, attributes)

    def _resample_cases(self) -> None:
        """Draw a new sample of the fitness cases, if the run is down-sampled."""
        if self._sampling_rng:
            self._evaluator.resample_cases(self._sampling_rng)

    def _evolve_generation(self, population: Population, generation: int) -> tuple[Population, Population]:
        """Breed `generation` from `population`, and return its survivors and all of its children."""
        if len(self._breeders) > 1:
            return self._evolve_islands(population, generation)
        (breeder,) = self._breeders
        offspring = self._breed_offspring(breeder, population, generation)
        self._resample_cases()
        children = self._evaluate_programs(*offspring)
        return self._select_survivors(breeder, population, children), children

    def _evolve_islands(self, population: Population, generation: int) -> tuple[Population, Population]:
        """Breed `generation` on each island separately, then migrate if due. Return the survivors and the children."""
        settings = self._settings
        island_slices = get_island_slices(settings.population_size, settings.island_count)
        islands = [population.take(island_slice) for island_slice in island_slices]
        # These are comprehensions because `map` would end silently on a StopIteration raised by a plugin.
        offspring = [
            self._breed_offspring(breeder, parents, generation)
            for breeder, parents in zip(self._breeders, islands, strict=True)
        ]
        self._resample_cases()
        children = [self._evaluate_programs(programs, attributes) for programs, attributes in offspring]
        survivors = [
            self._select_survivors(breeder, parents, island_children)
            for breeder, parents, island_children in zip(self._breeders, islands, children, strict=True)
        ]
        if generation % settings.migration_interval == 0:
            survivors = migrate_ring(survivors, settings.migrant_count)
        return Population.concatenate(survivors), Population.concatenate(children)

    def _breed_offspring(self, breeder: Breeder, parents: Population, generation: int) -> Offspring:
        """Notify the plugins of `generation`, and return the children of one island's `parents`."""
        budget = self._budget
        progress = min(1.0, generation / (budget.generations or math.inf))
        if budget.evaluations:
            progress = max(progress, self._charged_evaluations / budget.evaluations)
        if self._has_plugins:
            breeder.adapter.notify_generation(generation, progress, parents)
        return breeder.breed_offspring(parents, len(parents.errors) - self._elite_count, progress)

    def _select_survivors(self, breeder: Breeder, parents: Population, children: Population) -> Population:
        """Return the next generation of one island, selected from its `parents` and `children`."""
        rule = self._settings.survival
        is_down_sampled = self._evaluator.is_down_sampled
        if "outcomes" in self._settings.statistics:
            breeder.update_outcomes(children)
        if is_down_sampled and rule != "generational":  # the parents' errors refer to the previous sample
            parents = self._evaluate_programs(parents.programs, parents.attributes)
        if isinstance(rule, Plugin):
            return breeder.adapter.select_survivors(rule, parents, children)
        survivors = SURVIVAL_RULES[rule](self._engine, parents, children)
        if is_down_sampled and self._elite_count:
            elite = slice(self._elite_count)
            survivors.errors[elite] = self._evaluate_programs(survivors.programs[elite]).errors
        return survivors

    def _collect_garbage(self, population: Population) -> Population:
        """Free unreachable nodes if the store needs it, and return `population` with its new root indices."""
        if not self._engine.should_collect_garbage():
            return population
        roots = np.concatenate([population.programs, self._best_roots[np.newaxis]])
        self._engine.collect_garbage(roots.ravel())
        self._best_roots = roots[-1]
        return population._replace(programs=roots[:-1])

    def _record_generation(self, population: Population, children: Population, generation: int) -> None:
        """Update the best-of-run program from `children`, and record the statistics of `population`.

        With down-sampling, the best child on the sample is evaluated again on all training cases.
        """
        best_index = children.errors.argmin()
        error = children.errors.item(best_index)
        full_error = None
        if self._evaluator.is_down_sampled:
            error = full_error = self._evaluator.compute_full_error(children.programs[best_index])
        if error < self._best_error:
            self._best_roots = children.programs[best_index].copy()
            self._best_error = error
            if self._success_generation is None and self._settings.is_success(error):
                self._success_generation = generation
        self._recorder.record_generation(population, self._best_roots, self._best_error, full_error)

    def _count_evaluations(self, generation: int, pending_count: int = 0) -> int:
        """Return the number of evaluations up to `generation`, including `pending_count` programs not yet evaluated.

        With down-sampling, an evaluation counts as the sampled fraction, and each generation adds one full evaluation
        for its best child.
        """
        discarded_count = sum(breeder.discarded_count for breeder in self._breeders)
        count = self._evaluated_count + pending_count + discarded_count
        if not self._evaluator.is_down_sampled:
            return count
        sampled_count = math.ceil(round(count * self._evaluator.sample_fraction, _COUNT_DECIMALS))
        return sampled_count + generation + 1

    def _charge_evaluations(self, generation: int) -> bool:
        """Charge the evaluations up to `generation` to the budget, or return False if they exceed its limit.

        A generation that exceeds the limit is discarded, unless it is the initial one.
        """
        limit = self._budget.evaluations
        if not limit:
            return True
        count = self._count_evaluations(generation)
        if count > limit and generation > 0:
            return False
        self._charged_evaluations = count
        return True

    def _is_out_of_time(self, cpu_seconds: float) -> bool:
        """Return whether `cpu_seconds` reaches the time limit, or the run has been interrupted."""
        return cpu_seconds >= (self._budget.seconds or math.inf) or self._budget.interruption.is_set()

    def _should_terminate(self, generation: int) -> bool:
        """Return whether `generation`, which has just been recorded, is the last one."""
        budget = self._budget
        settings = self._settings
        cpu_seconds = self._recorder.cpu_seconds
        if (self._best_error == 0 and settings.stop_on_success) or self._is_out_of_time(cpu_seconds):
            return True
        child_count = settings.population_size - self._elite_count * settings.island_count
        if budget.evaluations and self._count_evaluations(generation + 1, child_count) > budget.evaluations:
            return True
        return generation + 1 >= (budget.generations or math.inf) and cpu_seconds >= settings.min_seconds

    def _minimize_best_program(self) -> int | None:
        """Minimize the best-of-run program if it is an exact Boolean solution and `success.shrink` is set.

        Returns:
            The program's size before minimization, or None if it was not minimized.
        """
        step_count = self._settings.shrink_attempts
        if not (step_count and self._best_error == 0 and self._engine.domain.is_boolean):
            return None
        program = self._engine.export_program(*self._best_roots.tolist())
        full_engine = self._evaluator.engine
        full_engine.clear_programs()
        full_engine.workspace.random.state = self._engine.workspace.random.state
        roots = minimize_circuit(
            full_engine,
            full_engine.load_program(program),
            step_count,
            get_depth_limit(self._setup),
            should_stop=lambda: self._is_out_of_time(get_cpu_time() - self._start_time),
        )
        self._best_roots = self._engine.load_program(full_engine.export_program(*roots.tolist()))
        return program.size
