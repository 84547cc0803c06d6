# Thesis §7.8, Table 7.3: selection by the error plus the distance from a program's part to the best subgoal.
# 600,600 runs, about 4.3 CPU hours. To reuse an analysis, add -p subgoal.file=results/modularity/subgoals.json.
problems: thesis
runs: 200
setups:
  - X+M 0.0..1.0
  - B0.05|X+M 0.0..1.0
  - B0.10|X+M 0.0..1.0
  - B0.15|X+M 0.0..1.0
  - B0.20|X+M 0.0..1.0
  - B0.25|X+M 0.0..1.0
  - B0.30|X+M 0.0..1.0
