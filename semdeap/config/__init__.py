"""Validated, immutable descriptions of experiments, setups and runs. `semdeap.params` parses files into them."""
