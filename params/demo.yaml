# A small sample of params/rdo.yaml: 240 runs.
parent: rdo.yaml
problems: [F02, F09, R1, IMUX11, NMAJ7, NPAR5]
runs: 20
