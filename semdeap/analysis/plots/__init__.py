"""The figures of reports, as Matplotlib objects. Nothing here writes a file."""
