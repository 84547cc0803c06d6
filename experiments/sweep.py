"""python -m scoop -n 16 experiments/sweep.py params/rdo.yaml [-p KEY=VALUE]... [-o DIR]"""

from semdeap.cli import script

script(__name__, "sweep")
