"""Execution on several hosts with SCOOP.

SCOOP has three roles. The launcher starts all processes, the broker forwards tasks and results between them, and the
origin is the worker that runs the script's main function.
"""
