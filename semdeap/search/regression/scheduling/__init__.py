"""Allocation of the search budget to restarts, the main population and threads."""
