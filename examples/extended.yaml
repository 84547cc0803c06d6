# A sweep that uses the custom primitive and operator from extensions.py, and an operator from DEAP.
problems: F03
operators:
  BEST3: extensions:mutate_best_of_three
  SHRINK: deap.gp:mutShrink
primitives.real: [add, sub, mul, extensions:CUBE]
setups: [X+BEST3 0.3, X+SHRINK 0.2]
runs: 3
population: 200
generations: 10
