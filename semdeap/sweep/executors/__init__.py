"""Executors, which run tasks in worker processes on the local machine or on a cluster."""
