# Thesis §6.3 and §6.4, Tables 6.1 to 6.13: the 106 setups of the desired-semantics operators.
# 826,800 runs, about 10 CPU hours.
problems: thesis
setups:
  - X+M 0.0..1.0
  - X+RDO 0.1..1.0
  - M+RDO 0.1..1.0
  - X+SDO 0.1..1.0
  - M+SDO 0.1..1.0
  - X+CSDO 0.1..1.0
  - M+CSDO 0.1..1.0
  - X+EDO 0.1..1.0
  - M+EDO 0.1..1.0
  - X+CEDO 0.1..1.0
  - M+CEDO 0.1..1.0
runs: 200
