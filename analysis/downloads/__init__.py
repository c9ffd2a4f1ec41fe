"""Fetch one of a study's `[[downloads]]` whole, from a plain address or a data service."""
