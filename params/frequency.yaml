# Thesis Figure 5.2.1: how often random programs share their semantics. Run it with experiments/frequency.py.
# A few CPU minutes.
problems: [F01, F09, IPAR6, NPAR6]
modularity.programs: 1000000
