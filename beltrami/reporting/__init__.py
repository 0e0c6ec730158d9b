"""Saved results and the report drawn from them."""
