"""Trees kept as arrays answer as scikit-learn's do."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor

from analysis.models.valuation.grove import Grove


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), blank_share=st.sampled_from([0, 0.3]), varies=st.booleans())
def test_a_grove_predicts_as_the_trees_that_it_came_from(seed, blank_share, varies):
    random = np.random.default_rng(seed)
    table = random.normal(size=(400, 4)).round(1) + 2000
    table[:200][random.random((200, 4)) < blank_share] = np.nan
    table[200:][random.random((200, 4)) < 0.1] = np.nan  # also in columns that had no blank to learn from
    known = table[:200]
    target = varies * (np.nan_to_num(known[:, 0] - 2000) + 3 * np.isnan(known[:, 1]) + random.normal(size=200))
    boosting = HistGradientBoostingRegressor(max_iter=8, min_samples_leaf=3).fit(known, target)
    forest = ExtraTreesRegressor(4, random_state=0).fit(known, target)
    assert Grove.of_boosting(boosting).predict(table) == pytest.approx(boosting.predict(table))
    assert Grove.of_forest([tree.tree_ for tree in forest]).predict(table) == pytest.approx(forest.predict(table))
