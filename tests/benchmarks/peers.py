"""The models that ours is measured against, given the same rows and the same predictors."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor


def peer_table(frame, columns):
    table = frame[[column.key for column in columns]].copy()
    for column in columns:
        if column.kind == "date":
            table[column.key] = (table[column.key] - pd.Timestamp("2000-01-01")).dt.days
        elif column.kind == "category":
            table[column.key] = table[column.key].astype("str").fillna("").astype(object)
    return table


def with_dummies(train, test, columns):
    known = pd.get_dummies(peer_table(train, columns), dtype=float)
    new = pd.get_dummies(peer_table(test, columns), dtype=float).reindex(columns=known.columns, fill_value=0)
    medians = known.median().fillna(0)
    return known.fillna(medians).to_numpy(), new.fillna(medians).to_numpy()


def published_forest(jobs=2):
    return RandomForestRegressor(1000, max_depth=20, max_features=1.0, n_jobs=jobs, random_state=0)


def forest(train, test, columns, jobs=2):
    known, new = with_dummies(train, test, columns)
    return published_forest(jobs).fit(known, train["price"]).predict(new)


def catboost(train, test, columns, jobs=2):
    from catboost import CatBoostRegressor

    categories = [column.key for column in columns if column.kind == "category"]
    model = CatBoostRegressor(verbose=False, allow_writing_files=False, thread_count=jobs, cat_features=categories)
    model.fit(peer_table(train, columns), np.log(train["price"]))
    return np.exp(model.predict(peer_table(test, columns)))
