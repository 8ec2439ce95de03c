"""What a report or a gallery may show of a matrix, and when it must warn against being posted.

Protected text is what a benchmark's licence forbids posting, such as its tasks and the answers
that quote them. The rules for taking that out, with local paths and names, are in irt.data.privacy.
"""

from irt.data import ResponseMatrix, privacy
from irt.data.contents import tests_of
from irt.errors import IrtError, option
from irt.present.study import Study

# These columns of a judge's opinions cannot quote an item. Any other may.
HARMLESS_OPINION_COLUMNS = ["judge", "flawed"]


def as_shown(matrix: ResponseMatrix, include_protected: bool) -> ResponseMatrix:
    """Return the matrix as a page may show it: fit for the public, unless `include_protected`.

    Even then its credentials are masked.
    """
    if include_protected:
        return privacy.without_secrets(matrix)
    try:
        return privacy.public_matrix(matrix)
    except privacy.LocalItemsError as error:
        raise IrtError(
            f"{error.message} For a page of your own, pass {option('include_protected', True)}."
        ) from None


def is_sensitive(study: Study) -> bool:
    """Say whether a study's report would hold protected text, or a judge's words about it.

    A judge is a language model that read the items for flaws, so its words may quote them.
    """
    judges_words = study.opinions.drop(columns=HARMLESS_OPINION_COLUMNS)
    has_judges_words = bool((judges_words != "").any(axis=None))
    if study.matrix.benchmark.protected and has_judges_words:
        return True
    return holds_protected_text(study.matrix)


def holds_protected_text(matrix: ResponseMatrix) -> bool:
    """Say whether taking the protected text out of a matrix would change it."""
    stripped = matrix.without_protected_text()
    if stripped is matrix:
        return False
    return (
        _count_values(stripped) != _count_values(matrix) or stripped.benchmark != matrix.benchmark
    )


def _count_values(matrix: ResponseMatrix) -> list[int]:
    """Count the values that are present in each of a matrix's tables that can hold text."""
    tables = (matrix.items, matrix.responses, tests_of(matrix))
    return [int(table.count().sum()) for table in tables]
