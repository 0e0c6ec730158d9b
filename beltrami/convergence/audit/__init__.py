"""The error of an estimator on a cloud whose truth nobody knows."""
