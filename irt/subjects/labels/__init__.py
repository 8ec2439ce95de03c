"""Trusted labels of some responses, by which a fallible grader's figures are corrected.

`reading` matches a user's labels with their responses, and `correction` works out what they say of
the rest. `sampling` draws the responses to label. The labels are attached to the matrix as hidden
columns of its responses, so that every slice of it keeps its own.
"""

from irt.subjects.labels.correction import agreement, correction_of
from irt.subjects.labels.reading import Labels, with_labels

__all__ = ["Labels", "agreement", "correction_of", "with_labels"]
