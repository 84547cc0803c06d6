# A new operator against baselines: 1,260 runs. docs/study.md explains it.
problems:
  - nguyen
  - vladislavleva
  - {name: pendulum, data: ../examples/pendulum.csv, target: period, folds: 5, standardize: true}
operators: {BEST: study:best_of_rdo}
setups:
  - {name: ours, mix: X+BEST 0.3, BEST.tries: 3}
  - {name: RDO, mix: X+RDO 0.3}
  - {name: scaled GP, mix: X+M 0.1, scaling: true}
  - {name: SLIM, mix: SLIM, max_size: 1000}
  - {name: FIT, mix: FIT, generations: 10}
  - {name: forest, estimator: sklearn.ensemble:RandomForestRegressor, arguments: {n_estimators: 50}}
runs: 10
fitness: rmse
success.threshold: 1e-10
cases.each_run: true
population: 250
max_evaluations: 12500
max_size: 100
constants.ephemeral: true
