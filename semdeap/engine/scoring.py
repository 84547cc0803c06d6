"""Kernels that apply the objective to programs in the store.

A population is an array of roots, of shape (program count, output count).
"""

from semdeap.engine.node_store import get_fingerprint, get_outputs
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats, Floats2, Ints, Ints2
from semdeap.jit.kernel import inline, kernel
from semdeap.objectives.effective_target import compute_effective_target, uses_raw_target
from semdeap.objectives.program_error import compute_case_errors, compute_output_loss, compute_total_error
from semdeap.objectives.score import compute_score
from semdeap.semantic_vector import copy_row


@kernel
def compute_population_errors(workspace: Workspace, population: Ints2, errors: Floats) -> None:
    """Fill `errors` with the error of each program in `population` (thesis, Equation 3.4.3)."""
    for program in range(len(population)):
        loss_sum = 0.0
        for output in range(population.shape[1]):
            root = population[program, output]
            loss_sum += compute_output_loss(workspace.objective, get_outputs(workspace.store, root), output)
            get_fingerprint(workspace.store, root)  # for the diversity statistics, while the row is in the CPU cache
        errors[program] = compute_total_error(workspace.objective, loss_sum)


@kernel
def compute_tree_error(workspace: Workspace, root: int) -> float:
    """Return the error of the tree at `root`, taken as the objective's active output.

    A loss that needs all outputs, such as a user's, reads the others from the latest `objective.predictions`.
    """
    objective = workspace.objective
    loss = compute_output_loss(objective, get_outputs(workspace.store, root), objective.active_output)
    return compute_total_error(objective, loss)


@kernel
def compute_program_score(workspace: Workspace, roots: Ints) -> tuple[float, int, float, float]:
    """Return the fields of the `Score` of the program with these `roots`, without applying linear scaling."""
    for output, root in enumerate(roots):
        copy_row(get_outputs(workspace.store, root), workspace.objective.predictions[output])
    return compute_score(workspace.objective)


@kernel
def compute_population_case_errors(workspace: Workspace, population: Ints2, errors: Floats2) -> None:
    """Set `errors[program, output * case_count + case]` to the error of each program on each output and case."""
    case_count = workspace.store.domain.cases
    for program in range(len(population)):
        for output in range(population.shape[1]):
            outputs = get_outputs(workspace.store, population[program, output])
            output_errors = errors[program][output * case_count : (output + 1) * case_count]
            compute_case_errors(workspace.objective, outputs, output, output_errors)


@inline
def get_effective_target(workspace: Workspace, root: int) -> Floats:
    """Return the semantics that the tree at `root` should have as the objective's active output."""
    objective = workspace.objective
    if uses_raw_target(objective):
        return objective.targets[objective.active_output]
    return compute_effective_target(objective, get_outputs(workspace.store, root))
