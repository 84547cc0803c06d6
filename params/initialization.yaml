# Thesis §5.2, Tables 5.1 to 5.4 and Figure 5.2.2: semantic against syntactic rejection of duplicates.
# 858,000 runs, about 6 CPU hours. Table 5.4 is the column initial_trees of runs.csv.
problems: thesis
setups: [X+M 0.0..1.0, SEM|X+M 0.0..1.0]
runs: 1000
