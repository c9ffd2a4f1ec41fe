"""Whatever learns from the sales, as scikit-learn estimators."""
