"""Quarto projects: writing one, rendering it, and moving its site into place."""
