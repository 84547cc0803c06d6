# The review's §5: Tables 3 to 9 and Figures 4 to 9. For Figure 7 (error against CPU time), add -p cpu.min_seconds=100.
# 3,240 runs, about 25 CPU minutes.
parent: review
statistics: [outcomes]
