"""The words of short texts as a sparse table of TF-IDF weights, for a regression on text.

A term is a run of 2 to 30 letters, in lower case, and a longer run is cut into several. Chinese and
Japanese have no spaces, so there each character is a term.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from irt.arrays import Floats

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters
_TERM = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]{{2,30}}")
_LEAST_TEXTS = 5  # that have a term, for it to be kept
_MOST_TERMS = 20_000


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms that are common enough to learn from.

    Attributes:
        terms: From the one in most texts to the one in fewest.
        idf: Each term's inverse document frequency, 1 + log(texts / texts with the term).
    """

    terms: list[str]
    idf: Floats

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Collect the terms that are in 5 texts or more, up to the 20,000 commonest."""
        n_texts_with = Counter(term for text in texts for term in set(_terms_in(text)))
        commonest_first = sorted(n_texts_with, key=lambda term: (-n_texts_with[term], term))
        terms = [
            term for term in commonest_first[:_MOST_TERMS] if n_texts_with[term] >= _LEAST_TEXTS
        ]
        frequencies = np.array([n_texts_with[term] for term in terms], float)
        return cls(terms, 1 + np.log(len(texts) / frequencies))

    def weights(self, texts: Sequence[str]) -> "sparse.csr_array[np.float64]":
        """Return texts x terms, with (1 + log count) x idf, and each row scaled to length 1.

        count is how often the text has the term. The weight is 0 where it has none.
        """
        column_of_term = {term: column for column, term in enumerate(self.terms)}
        entries = [
            (row, column_of_term[term], n_uses)
            for row, text in enumerate(texts)
            for term, n_uses in Counter(_terms_in(text)).items()
            if term in column_of_term
        ]
        rows, columns, counts = np.array(entries, int).reshape(-1, 3).T
        weights = (1 + np.log(counts)) * self.idf[columns]
        row_lengths = np.sqrt(np.bincount(rows, weights**2))
        weights /= row_lengths[rows]
        return sparse.csr_array((weights, (rows, columns)), (len(texts), len(self.terms)))


def _terms_in(text: str) -> list[str]:
    return _TERM.findall(text.casefold())
