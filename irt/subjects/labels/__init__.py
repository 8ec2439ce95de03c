"""Trusted labels of some responses. They ride in the matrix, so every slice of it keeps its own."""

from irt.subjects.labels.correction import CORRECTED, LABEL, agreement, correction_of, strata_of
from irt.subjects.labels.reading import Labels, with_labels

__all__ = ["CORRECTED", "LABEL", "Labels", "agreement", "correction_of", "strata_of", "with_labels"]
