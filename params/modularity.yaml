# Thesis §7.7, Table 7.2 and Figures 7.7.1 to 7.7.7. Run it with `semdeap modularity`.
# About half a CPU minute for each 20-case problem. Those with more cases, or few distinct semantics, take minutes.
problems: thesis
modularity:
  programs: 1000000
  subgoals: 1000
