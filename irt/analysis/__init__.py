"""Answers drawn from a matrix: rankings, comparisons, samples, audits and item banks."""
