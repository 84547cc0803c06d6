# Thesis §5.3, Tables 5.5 to 5.7: SASES against standard crossover, each mixed with mutation.
# 163,800 runs, about 1.5 CPU hours.
problems: thesis
setups: [SASES+M 0.0..1.0, X+M 0.0..1.0]
runs: 200
