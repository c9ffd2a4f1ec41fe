"""A number for what a listing's text says of its price, by ridge regression on its words and pairs of words."""

from functools import lru_cache
from itertools import pairwise
from typing import Self
from zlib import crc32

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from analysis.models.folds import FOLDS
from analysis.sales.columns.remarks import themes_in

PENALTY, MIN_TEXTS_WITH_TERM, IDF_POWER = 2.5, 4, 0.5
THEME_SCALE = 0.3  # A theme gathers many rare phrases, which helps most where the texts are few.
FACTS_SCALE = 0.15  # The home's facts are fitted beside the words, and at this scale they are hardly penalised.
FARTHEST_MISS = 0.5  # A residual is clipped here, in log price, so that one mistyped price teaches no words.
MIN_TEXTS = 50
LEAST_Z = 3  # A score must predict unseen residuals by this many standard errors, or the text is not used.
TOLERANCE = 1e-2  # The solver stops early, since the words' weights are far less certain than this.


@lru_cache(maxsize=1 << 16)
def _terms(text: str) -> np.ndarray:
    """The hashes of a cleaned text's distinct words and pairs. Each of a study's fits reads the same texts."""
    words = text.encode().split()
    return np.unique(np.fromiter(map(crc32, [*words, *map(b" ".join, pairwise(words))]), np.uint32))


class TextScore:
    """The score of `eq-text` in the Methods appendix.

    A text that was learnt from keeps the score of the fold that never saw it, so no price has a part in its own.
    """

    def fit(self, texts: pd.Series, residuals: np.ndarray, facts: np.ndarray, folds: np.ndarray) -> Self:
        """`residuals` are the additive model's, and `facts` has its parts. Sets `is_informative_`."""
        given = texts.notna().to_numpy()
        texts, target = texts[given], residuals[given].clip(-FARTHEST_MISS, FARTHEST_MISS).astype(np.float32)
        # Copies of one text share a fold, or each would be scored by its twins' prices.
        folds = pd.Series(folds[given]).groupby(texts.to_numpy()).transform("first").to_numpy()
        distinct = texts.unique()
        self.is_informative_ = False
        if len(distinct) < MIN_TEXTS or len(np.unique(folds)) < FOLDS:
            return self
        terms, counts = np.unique(np.concatenate(list(map(_terms, distinct))), return_counts=True)
        self.terms_, counts = terms[counts >= MIN_TEXTS_WITH_TERM], counts[counts >= MIN_TEXTS_WITH_TERM]
        if not len(self.terms_):
            return self
        self.weights_ = ((1 + np.log(len(distinct) / counts)) ** IDF_POWER).astype(np.float32)
        words, facts = self._words(texts), facts[given]
        standard = FACTS_SCALE * (facts - facts.mean(axis=0)) / (facts.std(axis=0) + 1e-9)
        design = sparse.hstack([words, standard.astype(np.float32)], format="csr")
        coefs, scores = [], np.empty(len(texts))
        for fold in range(FOLDS):
            ridge = Ridge(PENALTY, solver="sparse_cg", tol=TOLERANCE).fit(design[folds != fold], target[folds != fold])
            coefs.append(ridge.coef_[: words.shape[1]].astype(float))
            every = words @ coefs[-1]
            scores[folds == fold] = every[folds == fold] - every.mean()
        self.coef_ = np.mean(coefs, axis=0)
        self.mean_ = float(np.mean(words @ self.coef_))
        self.out_of_fold_ = pd.Series(scores, _hashes(texts)).groupby(level=0).first()
        skill = np.corrcoef(scores, target)[0, 1] if scores.std() > 0 and target.std() > 0 else 0
        self.is_informative_ = bool(skill * np.sqrt(len(distinct)) > LEAST_Z)
        return self

    def transform(self, texts: pd.Series) -> np.ndarray:
        """NaN where there is no text."""
        scores, given = np.full(len(texts), np.nan), np.flatnonzero(texts.notna())
        scores[given] = self.out_of_fold_.reindex(_hashes(texts.iloc[given]))
        if len(new := given[np.isnan(scores[given])]):
            scores[new] = self._words(texts.iloc[new]) @ self.coef_ - self.mean_
        return scores

    def _words(self, texts: pd.Series) -> sparse.csr_array:
        """For each text, a weight for each known term that it has, scaled to length one, and then its themes."""
        found = list(map(_terms, texts))
        hashes, rows = np.concatenate(found), np.repeat(np.arange(len(found)), list(map(len, found)))
        places = pd.Index(self.terms_).get_indexer(hashes)
        rows, places = rows[places >= 0], places[places >= 0]
        terms = normalize(sparse.csr_array((self.weights_[places], (rows, places)), (len(found), len(self.terms_))))
        return sparse.hstack([terms, THEME_SCALE * themes_in(texts).to_numpy(np.float32)], format="csr")


def _hashes(texts: pd.Series) -> np.ndarray:
    return pd.util.hash_array(texts.to_numpy(object), categorize=False)
