"""Programs outside any engine: their text formats, their evaluation with NumPy, their exports, and fitted models."""
