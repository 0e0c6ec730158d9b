"""Checks and validations as files: a page for people, and JUnit XML for CI."""
