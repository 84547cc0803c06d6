# Thesis §6.4.2: the best setup with RDO against standard GP.
# 15,600 runs, about 18 CPU minutes.
problems: thesis
setups: [M+RDO 0.3, X 1.0]
runs: 200
