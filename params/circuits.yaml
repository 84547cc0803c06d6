# Adders and multipliers, whose outputs share gates: 30 runs. docs/performance.md compares them with Cartesian GP.
problems: [circuit/ADD4, circuit/ADD6, circuit/ADD8, circuit/MUL3, circuit/MUL4, circuit/MUL5]
setups: GDO
runs: 5
population: 1           # a hill climber: a child replaces its parent unless it is worse
survival: plus
max_evaluations: 100000
max_depth: 1000
success.shrink: 5000
