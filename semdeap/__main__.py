"""The entry point of `python -m semdeap`, and the script that `semdeap cluster` runs under SCOOP."""

from semdeap.cli import script

script(__name__)
