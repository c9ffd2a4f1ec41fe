"""Sales in, fitted models out: which rows each model learns from, and the jobs that fit and cache it."""
