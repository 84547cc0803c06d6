# Thesis §5.4, Table 5.8: semantic similarity mutation against standard mutation.
# 163,800 runs, about 2.2 CPU hours.
problems: thesis
setups: [X+SSM 0.0..1.0, X+M 0.0..1.0]
runs: 200
