"""Operators that replace a subtree with the library's best match for its desired semantics (thesis §6.2)."""
