"""The papers' claims, as checks on results directories. `replicate.py` runs them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import semdeap
from semdeap.analysis import statistics
from semdeap.analysis.rank_tests import run_rank_tests

PUBLISHED_DIRECTORY = Path(__file__).parent / "published"
THESIS_RUN_COUNT = 200  # for each problem and setup


class Claim(NamedTuple):
    """A row of the table of claims, whose column names are these fields.

    Attributes:
        claim: What the paper states.
        here: What semdeap measures.
        runs: The number of runs for each problem and setup.
        holds: Whether the measurement supports the claim.
    """

    claim: str
    here: str
    runs: int
    holds: bool


type CheckResults = Iterator[Claim | pd.DataFrame]  # a table lists semdeap's figure beside each published one


def read_published_table(name: str) -> pd.DataFrame:
    """Return the table `name` that was transcribed from a paper."""
    return pd.read_csv(PUBLISHED_DIRECTORY / f"{name}.csv")


def balance_runs(runs: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Return equally many `runs` of each problem and setup, and that count. Fewer runs would give more tied ranks."""
    run_count = int(runs.groupby(["problem", "setup"]).size().min())
    return runs[runs["run"] < run_count], run_count


def tabulate_success_scores(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the success rates by problem and setup, negated so that lower is better."""
    return -runs.pivot_table("success", "problem", "setup")


def compare_success_rates(runs: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Return `published` with the rate and median error of `runs`, and whether the rates agree at the 1% level."""
    measured = runs.groupby(["problem", "setup"], sort=False).agg(
        runs=("run", "size"), rate=("success", "mean"), error=("train_error", "median")
    )
    table = published.join(measured, ["problem", "setup"], "inner")
    p_values = []
    for row in table.itertuples():
        success_counts = [row.rate * row.runs, round(row.success_rate * THESIS_RUN_COUNT)]
        p_values.append(statistics.run_equal_proportions_test(success_counts, [row.runs, THESIS_RUN_COUNT]))
    return table.assign(rate_agrees=pd.Series(p_values, table.index) > 0.01)


def check_agreement(claim: str, agrees: pd.Series, run_count: int, min_fraction: float) -> Claim:
    """Return `claim`, which holds if at least `min_fraction` of `agrees` is true."""
    return Claim(claim, f"{agrees.sum()} of {len(agrees)} agree", run_count, agrees.mean() >= min_fraction)


def find_best_setup(ranks: pd.Series, pattern: str, matching: bool = True) -> str:
    """Return the first setup in the sorted `ranks` whose name contains `pattern`, or lacks it unless `matching`."""
    return ranks.index[ranks.index.str.contains(pattern) == matching][0]


def format_ranks(ranks: pd.Series, *setups: str) -> str:
    """Return the names of `setups` with their mean `ranks`."""
    return "; ".join(f"`{setup}` {ranks[setup]:.1f}" for setup in setups)


def check_assortment(directory: Path) -> CheckResults:
    """Check that the choice of fitness cases affects the success rate."""
    runs, run_count = balance_runs(semdeap.load(directory).query("`cases.set` > 0"))
    successes = runs.pivot_table("success", "problem", "setup", "sum")
    p_values = successes.apply(lambda row: statistics.run_equal_proportions_test(row, [run_count] * len(row)), axis=1)
    min_rate, max_rate = successes.loc["F01"].agg(["min", "max"]) / run_count
    yield Claim(
        "§4.4: F01's success rate ranges from 0.15 to 1 with the cases",
        f"{min_rate:.2f} to {max_rate:.2f} over {successes.shape[1]} sets",
        run_count,
        p_values["F01"] < 0.01,
    )
    significant_count = (p_values < 0.01).sum()
    claim = "§4.4: the cases matter (p < 0.01) on 12 of 19 problems"
    yield Claim(claim, f"on {significant_count}", run_count, significant_count >= 10)


def check_frequency(directory: Path) -> CheckResults:
    """Check the distribution of the semantics of random programs."""
    table = pd.read_csv(directory / "frequency.csv")
    top_fractions = table["top_100"]
    yield Claim(
        "§5.2.1: 28% to 65% of random programs share 100 semantics",
        f"{top_fractions.min():.0%} to {top_fractions.max():.0%}",
        1,
        top_fractions.between(0.23, 0.7).all(),
    )
    unique_fractions = table["once"]
    yield Claim(
        "§5.2.1: over 90% of semantics occur once",
        f"{unique_fractions.min():.0%} to {unique_fractions.max():.0%}",
        1,
        unique_fractions.min() > 0.9,
    )


def check_initialization(directory: Path) -> CheckResults:
    """Check the cost of semantic initialization, and its effect on the success rate."""
    runs = semdeap.load(directory)
    crossover_runs = runs[runs["setup"].isin(["X 1.0", "SEM|X 1.0"])]
    tree_counts = crossover_runs.pivot_table("initial_trees", "problem", "setup")
    table = read_published_table("thesis-initialization").join(tree_counts, "problem")
    ratios = [table["X 1.0"] / table["syntactic_tries"], table["SEM|X 1.0"] / table["semantic_tries"]]
    relative_errors = (pd.concat(ratios, axis=1) - 1).abs().max(axis=1)
    yield table.assign(agrees=relative_errors <= 0.1)
    yield Claim(
        "Table 5.4: trees generated to fill a population",
        f"all within {relative_errors.max():.1%}",
        balance_runs(crossover_runs)[1],
        relative_errors.max() <= 0.1,
    )

    runs, run_count = balance_runs(runs)
    is_boolean = runs["problem"].str.match("[IN]")
    is_semantic = runs["setup"].str.startswith("SEM")
    rates = runs.groupby([is_boolean, is_semantic])["success"].mean().unstack()
    is_improved = rates[True] > rates[False]
    yield Claim(
        "§5.2.3: `SEM` helps on Booleans and hurts on regression",
        "mean success {:.3f} → {:.3f} and {:.3f} → {:.3f}".format(*rates.loc[True], *rates.loc[False]),
        run_count,
        (is_improved == rates.index).all(),
    )


def check_sases(directory: Path) -> CheckResults:
    """Check the success rates and the rank of SASES."""
    runs = semdeap.load(directory)
    table = compare_success_rates(runs, read_published_table("thesis-sases"))
    yield table
    table = table[table["setup"].isin(["SASES 1.0", "SASES+M 0.2"])]
    claim = "Tables 5.6, 5.7: success rates of `SASES 1.0` and `SASES+M 0.2`"
    yield check_agreement(claim, table["rate_agrees"], table["runs"].min(), min_fraction=0.9)

    runs, run_count = balance_runs(runs)
    ranks = statistics.compute_mean_ranks(tabulate_success_scores(runs))
    yield Claim(
        "Table 5.5: SASES outranks standard crossover",
        format_ranks(ranks, find_best_setup(ranks, "SASES"), find_best_setup(ranks, "SASES", matching=False)),
        run_count,
        "SASES" in ranks.index[0],
    )


def check_ssm(directory: Path) -> CheckResults:
    """Check that the best setups with and without SSM do not differ significantly."""
    runs, run_count = balance_runs(semdeap.load(directory))
    scores = tabulate_success_scores(runs)
    ranks = statistics.compute_mean_ranks(scores)
    best_ssm = find_best_setup(ranks, "SSM")
    best_other = find_best_setup(ranks, "SSM", matching=False)
    yield Claim(
        "Table 5.8: SSM is no better than standard mutation",
        format_ranks(ranks, best_ssm, best_other),
        run_count,
        statistics.run_wilcoxon_test(scores[best_ssm], scores[best_other]).p >= 0.05,
    )


def check_rdo(directory: Path) -> CheckResults:
    """Check the success rates, median errors and CPU time of the RDO experiment."""
    runs = semdeap.load(directory)
    published = read_published_table("thesis-rdo")
    table = compare_success_rates(runs, published[["problem", "setup", "success_rate", "median_train_error"]])
    is_within_factor_two = (table["error"] / table["median_train_error"]).between(0.5, 2)
    table["error_agrees"] = is_within_factor_two.where(table["median_train_error"] >= 0.005, table["error"] < 0.01)
    yield table

    run_count = table["runs"].min()
    claim = "§6.4.2: success rates of `M+RDO 0.3` and `X 1.0`"
    yield check_agreement(claim, table["rate_agrees"], run_count, min_fraction=70 / 78)
    yield check_agreement("§6.4.2: their median errors", table["error_agrees"], run_count, min_fraction=1)
    minutes = runs["cpu_seconds"].sum() / 60
    thesis_minutes = published["time_ms"].sum() * THESIS_RUN_COUNT / 60_000
    claim = f"§6.4.2: the experiment takes {thesis_minutes:.0f} CPU minutes"
    yield Claim(claim, f"{minutes:.1f}", run_count, minutes <= thesis_minutes)


def check_rdo_and_sdo_lead(runs: pd.DataFrame, claim: str) -> Claim:
    """Return `claim`, which holds if the best setups with RDO and with SDO outrank every setup with neither."""
    runs, run_count = balance_runs(runs)
    ranks = statistics.compute_mean_ranks(tabulate_success_scores(runs))
    best_setups = [find_best_setup(ranks, "RDO"), find_best_setup(ranks, r"\bSDO")]
    best_other = find_best_setup(ranks, r"\b(?:RDO|SDO)", matching=False)
    result = f"{format_ranks(ranks, *best_setups)}; first without: {format_ranks(ranks, best_other)}"
    return Claim(claim, f"{result}, of {len(ranks)} setups", run_count, ranks[best_setups].max() < ranks[best_other])


def check_desired(directory: Path) -> CheckResults:
    """Check the ranks of the operators that use desired semantics."""
    runs = semdeap.load(directory)
    yield check_rdo_and_sdo_lead(runs, "Table 6.1: RDO and SDO lead by rank of success")
    last_runs = runs.groupby("setup")["run"].transform("max")
    claim = "Table 6.1: the same, among the setups with the most runs"
    yield check_rdo_and_sdo_lead(runs[last_runs == last_runs.max()], claim)


def check_combined(directory: Path) -> CheckResults:
    """Check the ranks of the setups that combine the thesis's methods."""
    runs, run_count = balance_runs(semdeap.load(directory))
    yield check_rdo_and_sdo_lead(runs, "Table 6.14: RDO and SDO still lead")
    setups = statistics.compute_mean_ranks(runs.pivot_table("train_error", "problem", "setup", "median")).index
    uses_rdo = setups[:10].str.contains("RDO")
    claim = "Table 6.15: RDO gives the least errors"
    yield Claim(claim, f"{uses_rdo.sum()} of the best 10 use it", run_count, uses_rdo.all())
    semantic_count = setups[:5].str.startswith("SEM").sum()
    yield Claim("Table 6.15: the best five setups use `SEM`", f"{semantic_count} do", run_count, semantic_count == 5)


def check_modularity(directory: Path) -> CheckResults:
    """Check the monotonicity of subgoals."""
    measures = ["min", "max", "stdev"]
    measured = pd.read_csv(directory / "monotonicity.csv", index_col="problem")
    published = read_published_table("thesis-monotonicity").set_index("problem")
    agrees = (measured[measures] - published).abs().max(axis=1).loc[measured.index] <= 0.05
    yield published.join(measured[measures].add_suffix(" here"), how="inner").assign(agrees=agrees).reset_index()
    claim = "Table 7.2: minimum, maximum and standard deviation of monotonicity, within 0.05"
    yield check_agreement(claim, agrees, 1, min_fraction=33 / 39)
    is_target_best = measured["best"].filter(regex="^[IN]") == "target"
    yield check_agreement("§7.8: a Boolean problem's best subgoal is its target", is_target_best, 1, min_fraction=1)


def check_subgoals(directory: Path) -> CheckResults:
    """Check the rank of the setups whose fitness includes the distance to a subgoal."""
    runs, run_count = balance_runs(semdeap.load(directory))
    scores = tabulate_success_scores(runs)
    ranks = statistics.compute_mean_ranks(scores)
    best_weighted = find_best_setup(ranks, "^B")
    best_other = find_best_setup(ranks, "^B", matching=False)
    yield Claim(
        "Table 7.3: rewarding parts ranks first, but not significantly",
        format_ranks(ranks, best_weighted, best_other),
        run_count,
        ranks[best_weighted] < ranks[best_other]
        and run_rank_tests(scores).against_best["p (Holm)"][best_other] >= 0.05,
    )


def check_review(directory: Path) -> CheckResults:
    """Check the review's mean errors and its rankings of the geometric crossovers."""
    runs, run_count = balance_runs(semdeap.load(directory))
    runs = runs.assign(
        problem=runs["problem"].str.removeprefix("review/"),
        operator=runs["setup"].str.split().str[0].replace("GPX+M", "GPX90"),
    )
    errors = runs.groupby(["problem", "operator"])["train_error"].agg(["mean", "sem"])
    table = read_published_table("review-fitness").dropna().join(errors, ["problem", "operator"], "inner")
    intervals_overlap = (table["mean"] - table["mean_best_fitness"]).abs() <= table["ci95"] + 1.96 * table["sem"]
    table["agrees"] = intervals_overlap | (table["mean"] / table["mean_best_fitness"]).between(0.5, 2)
    yield table
    yield check_agreement("Review Table 3: mean errors", table["agrees"], run_count, min_fraction=0.8)

    is_regression = runs["test_error"].notna()
    for rows, domain, expected_best in ((is_regression, "regression", "AGX"), (~is_regression, "Booleans", "SGX")):
        ranks = statistics.compute_mean_ranks(runs[rows].pivot_table("train_error", "problem", "operator"))
        claim = f"Review §5.3: {expected_best} leads on {domain}"
        yield Claim(claim, format_ranks(ranks, *ranks.index[:3]), run_count, ranks.index[0] == expected_best)
    test_errors = runs[is_regression].pivot_table("test_error", "problem", "operator", "median")
    ranks = statistics.compute_mean_ranks(test_errors)
    claim = "Review §5.2: SGX has the worst test errors"
    yield Claim(claim, format_ranks(ranks, *ranks.index[-2:]), run_count, ranks.index[-1] == "SGX")


# By experiment name, in the order in which they run: "subgoals" reads the output of "modularity".
CLAIM_CHECKS: dict[str, Callable[[Path], CheckResults]] = {
    "assortment": check_assortment,
    "frequency": check_frequency,
    "initialization": check_initialization,
    "sases": check_sases,
    "ssm": check_ssm,
    "rdo": check_rdo,
    "desired": check_desired,
    "combined": check_combined,
    "modularity": check_modularity,
    "subgoals": check_subgoals,
    "review": check_review,
}
