"""Scoring by description length, model selection, and inference on the constants of the selected formula."""
