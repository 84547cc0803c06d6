"""The benchmark's sections, by the names that docs/performance.md uses."""

import pkgutil

from measurement import BenchmarkOptions, MissingInputError, Section
from threadpoolctl import threadpool_limits

# A section's module is imported only when it runs, so that the others' libraries do not count in its peak memory.
SECTIONS = {
    "deap": "evolution_speed:compare_with_deap",
    "arrays": "evolution_speed:compare_with_numpy_script",
    "operon": "evolution_speed:compare_with_operon",
    "table": "evolution_speed:measure_table_runs",
    "cores": "evolution_speed:measure_parallel_speedup",
    "operators": "evolution_speed:measure_operators",
    "scaling": "evolution_speed:measure_scaling",
    "sgx": "evolution_speed:measure_sgx_memory",
    "commands": "command_line:measure_commands",
    "experiment": "command_line:measure_rdo_experiment",
    "modularity": "evolution_speed:measure_modularity_analysis",
    "objectives": "beyond_thesis:compare_script_mutations",
    "plugin": "beyond_thesis:measure_plugin_overhead",
    "circuits": "beyond_thesis:measure_circuit_synthesis",
    "laws": "solver_accuracy:measure_law_recovery",
    "feynman": "solver_accuracy:measure_feynman_recovery",
    "srsd": "solver_accuracy:measure_srsd_recovery",
    "pmlb": "solver_accuracy:compare_with_srbench",
    "thesis": "solver_accuracy:measure_thesis_recovery",
    "classifier": "solver_accuracy:compare_with_logistic_regression",
    "throughput": "solver_speed:measure_throughput",
    "size": "solver_speed:measure_large_tables",
    "ablations": "ablations:measure_ablations",
}


def run_section(name: str, options: BenchmarkOptions, saved_figures: dict[str, float]) -> dict[str, float]:
    """Print each figure of section `name`, with its ratio to any in `saved_figures`, and return the values by label."""
    section: Section = pkgutil.resolve_name(SECTIONS[name])
    values = {}
    try:
        with threadpool_limits(1):
            for figure in section(options):
                values[figure.label] = figure.value
                saved_value = saved_figures.get(figure.label)
                comparison = f"  [{figure.value / saved_value:.2f} times the saved figure]" if saved_value else ""
                print(f"{figure}{comparison}", flush=True)
    except MissingInputError as error:
        print(f"skipped: {error}", flush=True)
    return values
