"""Formulas that users write: read without running them, and evaluated on arrays."""
