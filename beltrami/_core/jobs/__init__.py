"""Runs the cells of a study in processes or on a cluster, and saves them so that a run can be resumed."""
