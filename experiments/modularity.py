"""python -m scoop -n 16 experiments/modularity.py params/modularity.yaml [-p KEY=VALUE]... [-o DIR]"""

from semdeap.cli import script

script(__name__, "modularity")
