"""The library of distinct subtrees, and nearest-neighbour searches over their semantics."""
