"""Helpers that build a `Comparison` from synthetic errors, without running a sweep."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd

from semdeap.analysis.catalog import REGRESSION
from semdeap.analysis.comparison import Comparison
from semdeap.analysis.measures import MEASURES

_CLAIM = re.compile(r"(?<!not )significantly (better|worse) than ([A-Z](?:(?:, | and )[A-Z])*)")


def build_comparison(errors, *, test_errors=None, paired=False):
    """Return the comparison of synthetic runs. A run with a training error of 0 is a success.

    Args:
        errors: The runs' training errors, by problem and setup.
        test_errors: Their test errors, with the same keys.
        paired: Whether runs with the same number share a split.
    """
    keys = sorted(errors)
    train = [np.asarray(errors[key], float) for key in keys]
    test = [test_errors[key] if test_errors else np.full(len(errors[key]), np.nan) for key in keys]
    run_counts = np.array([len(values) for values in train])
    success_counts = np.array([np.sum(values == 0) for values in train])
    problems, setups = zip(*keys, strict=True)
    runs = {
        "problem": np.repeat(problems, run_counts),
        "setup": np.repeat(setups, run_counts),
        "run": np.concatenate([np.arange(count) for count in run_counts]),
        "train_error": np.concatenate(train),
        "test_error": np.concatenate(test),
        "success": np.concatenate(train) == 0,
    }
    summary = dict.fromkeys(MEASURES, np.nan) | {
        "runs": run_counts,
        "successes": success_counts,
        "success_rate": success_counts / run_counts,
        "median_train_error": list(map(np.median, train)),
        "median_test_error": list(map(np.median, test)),
    }
    catalog = SimpleNamespace(
        get_domain=lambda problem: REGRESSION,
        get_split_key=lambda problem, setup: "folds" if paired else None,
    )
    results = SimpleNamespace(
        catalog=catalog,
        runs=pd.DataFrame(runs),
        problems=sorted(set(problems)),
        setups=sorted(set(setups)),
        list_summed_losses=list,
    )
    return Comparison(results, pd.DataFrame(summary, pd.MultiIndex.from_tuples(keys, names=["problem", "setup"])))


def list_claims(conclusion):
    """Return each (better, worse) pair of setups that the text `conclusion` claims. Setups are capital letters."""
    best_match = re.search(r"(\w) is best", conclusion)
    claims = []
    for relation, others in _CLAIM.findall(conclusion):
        for other in re.findall("[A-Z]", others):
            claims.append((best_match[1], other) if relation == "better" else (other, best_match[1]))
    return claims
