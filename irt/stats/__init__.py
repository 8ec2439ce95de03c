"""Formulas on plain arrays. Nothing here knows of matrices, files or words."""
