"""Print the programs that pyoperon evaluates per second. Reads `[X, y, run_count]` from stdin, as JSON."""

import json
import sys
import time

import numpy as np
from pyoperon.sklearn import SymbolicRegressor

SYMBOLS = "add,sub,mul,div,sin,cos,exp,log,constant,variable"
SETTINGS = {"population_size": 500, "pool_size": 500, "generations": 99, "max_length": 50, "optimizer_iterations": 0}

X, y, run_count = json.load(sys.stdin)
rates = []
for seed in range(run_count):
    model = SymbolicRegressor(SYMBOLS, n_threads=1, random_state=seed, **SETTINGS)
    start = time.process_time()
    model.fit(np.array(X), np.array(y))
    rates.append(model.stats_["evaluation_count"] / (time.process_time() - start))
print(np.mean(rates))
