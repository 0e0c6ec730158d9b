"""Bounds on a formula over whole cells, and what they show of its finest features and its jumps."""
