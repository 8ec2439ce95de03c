"""The words of short texts, as a sparse table of TF-IDF weights."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from irt.arrays import Floats

# Chinese and Japanese have no spaces, so there each character is a term.
_TERM = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]{2,30}")
_LEAST_TEXTS, _MOST_TERMS = 5, 20_000


@dataclass(frozen=True, eq=False)
class Vocabulary:
    terms: list[str]
    idf: Floats  # the inverse document frequency, 1 + log(texts / texts with the term)

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        found = Counter(term for text in texts for term in set(_terms(text)))
        commonest = sorted(found, key=lambda term: (-found[term], term))[:_MOST_TERMS]
        terms = [term for term in commonest if found[term] >= _LEAST_TEXTS]
        return cls(terms, 1 + np.log(len(texts) / np.array([found[term] for term in terms], float)))

    def weights(self, texts: Sequence[str]) -> "sparse.csr_array[np.float64]":
        """Texts x terms: (1 + log count) x idf, with each row scaled to length 1."""
        position = {term: k for k, term in enumerate(self.terms)}
        found = [
            (row, position[term], n)
            for row, text in enumerate(texts)
            for term, n in Counter(_terms(text)).items()
            if term in position
        ]
        rows, columns, counts = np.array(found, int).reshape(-1, 3).T
        values = (1 + np.log(counts)) * self.idf[columns]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return sparse.csr_array((values, (rows, columns)), (len(texts), len(self.terms)))


def _terms(text: str) -> list[str]:
    return _TERM.findall(text.casefold())
