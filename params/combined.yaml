# Thesis §6.5, Tables 6.14 to 6.16: the 267 setups that combine chapters 5 and 6.
# 2,082,600 runs, about 36 CPU hours.
problems: thesis
runs: 200
setups:
  - X+M 0.0..1.0
  - SASES+M 0.0..1.0
  - X+SSM 0.0..1.0
  - SASES+SSM 0.0..1.0
  - SEM|X+M 0.0..1.0
  - SEM|SASES+SSM 0.0..1.0
  - X+CSDO 0.1..1.0
  - M+CSDO 0.1..1.0
  - X+EDO 0.1..1.0
  - M+EDO 0.1..1.0
  - X+CEDO 0.1..1.0
  - M+CEDO 0.1..1.0
  - X+RDO 0.1..1.0
  - M+RDO 0.1..1.0
  - SASES+RDO 0.1..1.0
  - SSM+RDO 0.1..1.0
  - X+SDO 0.1..1.0
  - M+SDO 0.1..1.0
  - SASES+SDO 0.1..1.0
  - SSM+SDO 0.1..1.0
  - SEM|X+RDO 0.1..1.0
  - SEM|M+RDO 0.1..1.0
  - SEM|SASES+RDO 0.1..1.0
  - SEM|SSM+RDO 0.1..1.0
  - SEM|X+SDO 0.1..1.0
  - SEM|M+SDO 0.1..1.0
  - SEM|SASES+SDO 0.1..1.0
  - SEM|SSM+SDO 0.1..1.0
