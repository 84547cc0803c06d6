"""The evaluation engine: the node store, desired semantics and the subtree library."""
