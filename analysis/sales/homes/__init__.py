"""Homes to value, brought to the study's columns."""

# These columns of a home instruct its valuation, and describe nothing.
NO_FACTS = USE, SKIP, OPINION, PREPARED_FOR = "use_comparables", "skip_comparables", "opinion", "prepared_for"
