"""Errors, input checks and small value types that every layer shares."""
