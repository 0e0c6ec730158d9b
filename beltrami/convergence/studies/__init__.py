"""The error of one estimator on one case, against the number of points and against its width."""
